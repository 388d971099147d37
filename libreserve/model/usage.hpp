#pragma once

#include <array>

#include "model/inventory.hpp"

/// The arithmetic of reports.
namespace reserve::inline model {

/// How what a team holds divides up: a count at one moment, or its sum over time.
struct Shares {
    double team = 0, others = 0, down = 0, idle = 0, unobserved = 0;
    double idle_while_queued = 0;  ///< the part of `idle` in which another's job would have fitted
    double short_jobs = 0;         ///< the part of `others` that short jobs had
    double on_loan = 0;            ///< its nodes that another team holds by a loan
    double elsewhere = 0;          ///< what its jobs have on nodes that it does not hold

    double held() const { return team + others + down + idle + unobserved; }
    bool operator==(const Shares&) const = default;
};

/// In the order of the database's columns.
inline constexpr std::array every_share{
    &Shares::team,       &Shares::others,     &Shares::down,
    &Shares::idle,       &Shares::unobserved, &Shares::idle_while_queued,
    &Shares::short_jobs, &Shares::on_loan,    &Shares::elsewhere};

/// Whose job it is that runs on another team's node, and by which right.
struct Borrower {
    /// `other` is an exempt job, or one that was there before the node became the team's.
    enum class Kind { other, scavenger, short_job };

    std::string account;  ///< the user's name, for a job with no account
    Kind kind = Kind::other;

    auto operator<=>(const Borrower&) const = default;  // NOLINT(modernize-use-nullptr)
};

inline Names spellings(Borrower::Kind) {
    return {"other", "scavenger", "short_job"};
}

struct Usage {
    Shares gpus, nodes;

    Usage& operator+=(const Usage& other);
    Usage operator*(double factor) const;
    bool operator==(const Usage&) const = default;
};

struct UsageKey {
    std::string team;
    std::string gpu_type;  ///< "gpu" for GPUs with no type, empty for nodes with no GPU
    /// With one, the usage is only that borrower's part of the team's `others`.
    Borrower borrower;

    bool is_of_borrower() const { return !borrower.account.empty(); }
    auto operator<=>(const UsageKey&) const = default;  // NOLINT(modernize-use-nullptr)
};

using UsageByKey = std::map<UsageKey, Usage>;

/// GPU-seconds and node-seconds, taken to be spread evenly over the window.
struct UsageSpan {
    UsageKey key;
    Window window;
    Usage seconds;

    /// The part that falls inside `part`.
    Usage within(const Window& part) const;
};

/// What one node is doing at one moment.
struct NodeActivity {
    struct Tenant {
        bool of_team = false;
        GpuCounts gpus;  ///< that the job asked for on this node, as far as Slurm tells
        Names teams;     ///< of the job
        Borrower borrower;
        int cpus = 0;  ///< on this node, if it has as many on each
    };

    GpuCounts gpus, gpus_in_use;
    std::vector<Tenant> jobs;
    bool in_service = true;
    /// Whether a waiting job that is not the holder's would fit there, and one that needs GPUs.
    bool is_wanted = false, gpus_are_wanted = false;
};

/// Counts the node for its holder. Its GPUs count under their types, and the node itself under the
/// type that it has most of. It is the team's if any of the team's jobs is on it. It also
/// counts for the other teams whose jobs are on it, even if it is unreserved and `team` is empty.
void count_node(UsageByKey& counts, const std::string& team, const NodeActivity& node);

/// What the jobs of one Borrower::Kind have of a team's node.
struct BorrowedPart {
    int jobs = 0;
    int load = 0;  ///< GPUs, or CPUs if the node has no GPU
};
using BorrowedParts = std::array<BorrowedPart, 3>;

BorrowedParts borrowed_parts(const NodeActivity& node);

/// What two looks have in common: the smaller of each share.
UsageByKey common_usage(const UsageByKey& first, const UsageByKey& second);

/// A time for which a team really had a node.
struct HeldTime {
    std::string node, team;
    Window window;
    std::string lender;  ///< if it had it on loan
};

/// Accounts for all that was held during `interval`. `seen` is what it was doing throughout; what
/// that does not cover is unobserved. Nodes that the inventory lacks count for nothing.
std::vector<UsageSpan> account_for(const std::vector<HeldTime>& held_times,
                                   const Inventory& inventory, const Window& interval,
                                   const UsageByKey& seen);

}  // namespace reserve::inline model
