#pragma once

#include <mutex>

#include "access.hpp"
#include "commands/command.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "write/write.hpp"

namespace reserve::web {

/// Hands edits to the one write path, one at a time. Safe in threads.
class Writer {
public:
    Response run(const cli::Invocation& invocation, const Caller& caller);
    /// Gives `work` a site once the writes before it are done. Throws 503 if those take too long.
    void take_turn(bool is_administrators, bool dry_run, const std::function<void(Site&)>& work);
    /// Waits for the changes that are being saved, and lets no other begin.
    void close() { std::lock(saves_.turn, users_.turn); }

private:
    struct Lane {
        std::timed_mutex turn;
        std::unique_ptr<Cluster> cluster = libslurm::connect_to_slurm();
    };

    /// Apart, so that an administrator's save waits neither behind previews nor behind users.
    Lane saves_, previews_, users_;
};

}  // namespace reserve::web
