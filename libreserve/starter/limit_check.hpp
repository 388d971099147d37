#pragma once

#include <unordered_map>

#include "starter/runnable_jobs.hpp"

namespace reserve::starter {

/// Of "matlab:2,ansys". Empty for a choice, such as "a|b", which is left to Slurm.
std::map<std::string, std::int64_t> licences_in(const std::string& text);

/// Whether a licence or a limit keeps a job waiting, as one goes through the queue in order. Slurm
/// says so only of a job that its scheduler gets to, and goes on saying it until it next does. So
/// what can be counted is counted, and for the rest Slurm's word stands until it has been asked
/// again.
class LimitCheck {
public:
    struct Verdict {
        /// Whether Slurm gives up on the job's partition at it, to keep it from being starved.
        bool stops_others = false;
        bool is_worth_a_try = false;
        std::string key;  ///< of the Backoff that jobs like it share
        std::size_t fingerprint = 0;
    };

    LimitCheck(const QueueView& view, const StarterState& state);

    /// Nothing if no limit seems to hold.
    std::optional<Verdict> limit_on(const QueueIndex::Entry& entry);
    /// The same if the job had that QOS, as far as can be counted.
    bool would_be_at_a_limit(Job job, const std::string& qos);

    enum class Licences {
        enough,
        too_few,
        kept,  ///< for an earlier job, which had too few
    };
    Licences licences_for(const Job& job);
    /// For a job that is about to start.
    void take_licences(const Job& job);

private:
    const Site& site_;
    const Preemption& preemption_;
    Room& room_;
    const StarterState& state_;
    /// By likeness: how many have been seen at a limit, and the reason that Slurm gave one of them.
    std::unordered_map<std::size_t, int> seen_;
    std::unordered_map<std::size_t, std::string> said_;
    std::map<std::string, std::int64_t> taken_licences_;
    std::set<std::string> kept_licences_;
};

}  // namespace reserve::starter
