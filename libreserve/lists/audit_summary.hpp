#pragma once

#include "output/json_fwd.hpp"
#include "output/table.hpp"
#include "site/site.hpp"
#include "store/logs.hpp"

namespace reserve::lists {

/// What enforcing would have changed for the jobs that were submitted under `mode: audit`.
struct AuditSummary {
    /// Jobs that differ at most in their user.
    struct Row {
        Forecast forecast;
        std::string account, partitions;
        std::size_t jobs = 0;
        Names users;
        Time last = 0;
    };

    std::vector<Row> rows;  ///< of those that would change; the worst first, then the most
    std::map<Forecast::Kind, std::size_t> jobs;
    Time since = 0, first = 0, last = 0;
    std::size_t lost = 0;  ///< jobs whose record could not be written or read

    static AuditSummary read(const Site& site, Time since);

    Names heading() const;
    output::Table table() const;
    output::Json json() const;
};

}  // namespace reserve::lists
