#pragma once

#include "model/usage.hpp"
#include "visible/data.hpp"

namespace reserve::web {

/// What the page shows beyond visible::Data, cut down to the viewer as that is. Whatever is unknown
/// or hidden is absent.
struct PageData {
    struct TeamRow : visible::TeamData {
        int gpus = 0;
        bool hides_members = false;
        std::optional<Names> members;  ///< with the users of its accounts and groups
        std::optional<Shares> gpu_use;
        std::optional<std::size_t> waiting;
    };

    /// With the accounts or groups that hold nothing yet, and could be given nodes.
    std::map<std::string, TeamRow> teams;
    std::map<ReservationId, std::string> revisions;  ///< of those that the viewer may edit
    std::map<std::string, std::size_t> colours;
    ByNode<BorrowedParts> borrowed;
    std::optional<std::size_t> waiting;
    std::optional<bool> teams_are_accounts;
    std::shared_ptr<const std::vector<Partition>> partitions;
    Time polled_at = 0;  ///< 0 if Slurm has never answered
    ChangeId last_change = 0;
    std::string policy_file, policy_trouble, slurm_trouble;
};

/// All that the page polls for, in one document so that its parts agree. It stays the same for as
/// long as nothing happens. page/data/types.js describes it.
output::Json overview(const visible::Data& data, const PageData& page);

}  // namespace reserve::web
