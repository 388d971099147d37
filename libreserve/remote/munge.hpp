#pragma once

#include <sys/types.h>

#include "config/slurm_conf.hpp"

namespace reserve::remote {

/// This machine's munged: the one that Slurm uses.
class Munge {
public:
    /// `conf` may be null.
    explicit Munge(const SlurmConf* conf);

    struct Opened {
        uid_t uid;
        std::string payload;
    };

    /// A credential for this process's uid. Throws `unreachable`.
    std::string seal(const std::string& payload) const;
    /// Throws not_permitted for one that is forged, old or used, and else `unreachable`.
    Opened open(const std::string& credential) const;

private:
    std::string socket_;  ///< empty for libmunge's own
};

}  // namespace reserve::remote
