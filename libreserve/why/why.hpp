#pragma once

#include "site/known_state.hpp"

namespace reserve::why {

/// Where one job, or a user's jobs under one account, may run.
struct Explanation {
    std::string job;  ///< empty if this is about an account
    std::string user, account, state;
    std::string running_on;
    Names teams;                     ///< the job's teams that hold nodes
    std::string rule;                ///< which rule applies, as a sentence
    std::optional<NodeSet> allowed;  ///< nothing where it cannot be known
    Names partitions;                ///< the job's, where they narrow `allowed`
    std::string waits_for;
    std::string later;  ///< what more there is to know, such as that its teams' nodes end soon
};

struct Answer {
    std::vector<Explanation> accounts, jobs;
    Names caveats;  ///< what could not be known

    Names lines() const;
    output::Table table() const;
    output::Json json() const;
};

/// These show only what Slurm would show the caller or the site's viewer. They throw bad_input
/// for an unknown job or user.
Answer explain_job(const Site& site, const KnownState& known, const std::string& typed_id);
Answer explain_user(const Site& site, const KnownState& known, const std::string& user);

}  // namespace reserve::why
