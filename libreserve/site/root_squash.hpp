#pragma once

#include <functional>

#include "store/database_files.hpp"

namespace reserve::inline site {

/// An NFS server with root_squash takes root for nobody, so root cannot open what SlurmUser keeps
/// there. If this process is root's and is denied the file or its folder, it becomes SlurmUser for
/// good. It keeps root's rights over this machine's own files, such as a manifest in /root.
void get_past_root_squash(const std::string& path, const std::function<store::Owner()>& slurm_user);

}  // namespace reserve::inline site
