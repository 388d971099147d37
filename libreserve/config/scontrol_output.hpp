#pragma once

#include <string>
#include <string_view>

namespace reserve::config {

/// The text, with each partition that `scontrol show partition` printed, on one line or on several,
/// turned into its line of slurm.conf. Other lines, and the line numbers, stay as they are. Throws
/// bad_input for such a partition that is cut off, and for what else scontrol prints in its place.
std::string scontrol_output_as_conf(std::string_view text, const std::string& file_name);

}  // namespace reserve::config
