#pragma once

#include "model/usage.hpp"
#include "output/json_fwd.hpp"
#include "output/table.hpp"

namespace reserve::usage {

constexpr Time default_report_length = 30 * 86'400;
constexpr Time max_report_steps = 1000;

struct ReportQuery {
    std::optional<Time> start;   ///< absent: 30 days before the end, or the start of that month
    std::optional<Time> end;     ///< absent or to come: now
    std::string team;            ///< in any letter case; empty for all
    Time step = 0;               ///< seconds a row, counted from the start; 0 for the whole period
    bool by_month = false;       ///< a row for each month of the calendar, in place of `step`
    std::optional<Names> among;  ///< only these teams, as they are stored
    bool borrowers = false;      ///< a row for each account that has used a team's nodes
    bool hides_accounts = false;

    /// From hour, day, week or month.
    void set_step(const std::string& word);
};

struct UsageReport {
    struct Row {
        UsageKey key;
        Window period;
        Usage hours;
    };

    Window period;
    bool stepped = false, of_borrowers = false;
    std::vector<Row> rows;  ///< by team, GPU type and time; none where nothing was held or used
    std::optional<std::vector<Row>> totals;  ///< by month: for each team, over all types and months

    output::Json json() const;

    /// For people: a line for the GPU-hours and one for the node-hours.
    output::Table table() const;

    /// For spreadsheets: a line for each row.
    output::Table wide_table() const;
};

/// What became of the teams' nodes. Reads only the database. Throws bad_input for a period that
/// ends before it starts, or has too many steps.
UsageReport usage_report(const Policy& policy, const ReportQuery& query, Time now);

}  // namespace reserve::usage
