#include "sync/sync_report.hpp"

#include <fmt/format.h>

#include "output/json.hpp"

namespace reserve::sync {

using output::Json;

namespace {

std::map<std::string, std::string> jobs_by_cause(const std::vector<StuckJob>& jobs) {
    std::map<std::string, Names> labels;
    for (const auto& job : jobs) labels[job.cause].push_back(job.label);
    std::map<std::string, std::string> result;
    for (const auto& [cause, some] : labels)
        result[cause] = (some.size() == 1 ? "job " : "jobs ") + first_few(some);
    return result;
}

Names all_problems(const SyncReport& report) {
    Names lines = report.problems;
    if (!report.cut_short) return lines;
    lines.push_back(fmt::format(
        "sync stopped part of the way, and cannot tell whether its last step reached Slurm: {}",
        report.cut_short->what()));
    return lines;
}

}  // namespace

bool SyncReport::changed() const {
    return !actions().empty();
}

Names SyncReport::actions() const {
    Names lines;
    const auto add = [&](bool any, const char* done, const char* to_do, const std::string& what) {
        if (any) lines.push_back(applied ? done + what : fmt::format("would {}{}", to_do, what));
    };
    add(unexpired, "brought back ", "bring back ",
        "the reservations that were taken for ended while the clock was ahead");
    add(!reservations_removed.empty(), "deleted ", "delete ",
        "Slurm's reservation " + first_few(reservations_removed));
    add(!reservations_set.empty(), "set ", "set ",
        "Slurm's reservation " + first_few(reservations_set));
    add(queue.steered > 0, "steered ", "steer ", count_of(queue.steered, "queued job") + " again");
    add(queue.time_limits_set > 0, "set ", "set ",
        "the time limit of " + count_of(queue.time_limits_set, "queued job") + " with no --time");
    add(unboosted > 0, "restored ", "restore ", "the nice value of " + count_of(unboosted, "job"));
    add(!reweighted.empty(), "set ", "set ", "the weight of " + NodeSet(reweighted).brief());
    add(!refeatured.empty(), "set ", "set ", "the features of " + NodeSet(refeatured).brief());
    add(queue.freed > 0, "freed ", "free ",
        count_of(queue.freed, "job") + " that Slurm had held for BadConstraints");
    add(!back_in_service.empty(), "ended ", "end ",
        "the retirement of " + back_in_service.brief() + ", now back in service");
    return lines;
}

Names SyncReport::warnings() const {
    Names lines = all_problems(*this);
    for (const auto& [cause, jobs] : stuck_by_cause()) {
        lines.push_back(fmt::format("{} cannot be steered: {}", jobs, cause));
    }
    for (const auto& [cause, jobs] : jobs_by_cause(queue.unverified)) {
        lines.push_back(
            fmt::format("{} may exclude more nodes than its owner asked: {}", jobs, cause));
    }
    return followed_by(std::move(lines), leftovers);
}

std::map<std::string, std::string> SyncReport::stuck_by_cause() const {
    return jobs_by_cause(queue.stuck);
}

Json SyncReport::json() const {
    Json::array_t stuck;
    for (const auto& job : queue.stuck) {
        stuck.push_back({{"job", job.label}, {"cause", job.cause}});
    }
    return {{"applied", applied},
            {"in_step", in_step()},
            {"jobs_steered", queue.steered},
            {"jobs_freed", queue.freed},
            {"time_limits_set", queue.time_limits_set},
            {"nice_values_restored", unboosted},
            {"weights_set", output::text_or_null(NodeSet(reweighted).str())},
            {"features_set", output::text_or_null(NodeSet(refeatured).str())},
            {"reservations_set", reservations_set},
            {"reservations_deleted", reservations_removed},
            {"stuck_jobs", std::move(stuck)},
            {"leftovers", leftovers},
            {"problems", all_problems(*this)}};
}

}  // namespace reserve::sync
