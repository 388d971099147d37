#pragma once

#include <string>
#include <utility>

#include "base/text.hpp"
#include "base/time.hpp"

namespace reserve::inline rules {

/// Whom a job will share its nodes with: Slurm's --exclusive.
enum class Sharing { anyone, same_label, same_user, nobody };

/// Who a job runs as.
struct Identity {
    std::string user;
    Names accounts;             ///< the real association's account, then its ancestors; else empty
    Names groups;               ///< may be left empty unless Snapshot::uses_groups()
    std::string named_account;  ///< -A, unverified
    /// Those of Snapshot::extra_accounts() that the user is in or under, by any association.
    Names other_accounts;
};

/// What the rules need to know about a job. A list holds everything that Slurm may choose from.
struct Request {
    Identity identity;
    Names partitions, qos;
    Names reservations;  ///< the site's, never ours
    Sharing sharing = Sharing::anyone;
    bool is_new = false;              ///< Slurm lets us tighten the sharing only at submit time
    bool in_our_reservation = false;  ///< as it is queued; naming one is not enough
    /// Rule 14 concerns only a job that has named no QOS. Its `qos` is then its default one, even
    /// while it has `given_qos` in its place. Both of these are empty for any other job.
    std::string given_qos;
    Names may_be_given;   ///< those of its teams' QOS for own nodes that Slurm would run it under
    Time time_limit = 0;  ///< the longest that it may run; 0 to ask where any job could go

    /// With the QOS that it really has, as if it had named that.
    Request as_it_is() const {
        Request request = *this;
        if (!given_qos.empty()) request.qos = {std::exchange(request.given_qos, "")};
        request.may_be_given.clear();
        return request;
    }
};

}  // namespace reserve::inline rules
