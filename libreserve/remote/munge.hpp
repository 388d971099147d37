#pragma once

#include <sys/types.h>

#include <mutex>
#include <optional>

#include "config/slurm_conf.hpp"

namespace reserve::remote {

/// This machine's munged, the one that Slurm uses. Only one of our threads calls it at a time,
/// because it has just two threads of its own and slurmctld needs it too.
class Munge {
public:
    /// `conf` may be null.
    explicit Munge(const config::SlurmConf* conf);

    struct Opened {
        uid_t uid;
        std::string payload;
    };

    /// A credential for this process's uid, which only `reader` can open if one is given. Throws
    /// `unreachable`.
    std::string seal(const std::string& payload, std::optional<uid_t> reader = {}) const;
    /// Throws not_permitted for one that is forged, old or used, and else `unreachable`.
    Opened open(const std::string& credential) const;

private:
    std::string socket_;  ///< empty for libmunge's own
    mutable std::mutex mutex_;
};

}  // namespace reserve::remote
