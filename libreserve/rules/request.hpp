#pragma once

#include <string>

#include "base/text.hpp"

namespace reserve::inline rules {

/// Whom a job will share its nodes with: Slurm's --exclusive.
enum class Sharing { anyone, same_label, same_user, nobody };

/// Who a job runs as.
struct Identity {
    std::string user;
    Names accounts;             ///< the real association's account, then its ancestors; else empty
    Names groups;               ///< may be left empty unless Snapshot::uses_groups()
    std::string named_account;  ///< -A, unverified
};

/// What the rules need to know about a job. A list holds everything that Slurm may choose from.
struct Request {
    Identity identity;
    Names partitions, qos;
    Names reservations;  ///< the site's, never ours
    Sharing sharing = Sharing::anyone;
    bool is_new = false;              ///< Slurm lets us tighten the sharing only at submit time
    bool in_our_reservation = false;  ///< as it is queued; naming one is not enough
};

}  // namespace reserve::inline rules
