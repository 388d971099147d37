#include "documents/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sync/last_sync.hpp"

namespace reserve::web {
namespace {

using TeamRow = PageData::TeamRow;

std::string label_text(const std::string& name) {
    std::string text;
    for (const char c : printable(name)) text.append(c == '\\' || c == '"' ? "\\" : "") += c;
    return text;
}

class Exposition {
public:
    explicit Exposition(const std::map<std::string, TeamRow>& teams) : teams_(teams) {}

    template <class Number>
    void add(std::string_view name, std::string_view help, Number value) {
        introduce(name, help);
        text_ += fmt::format("reservectl_{} {}\n", name, value);
    }

    template <class Measure>
    void add_by_team(std::string_view name, std::string_view help, Measure measure) {
        introduce(name, help);
        for (const auto& [team, held] : teams_) {
            // With a plain {}, fmt 6 writes 3 as 3.0.
            text_ += fmt::format("reservectl_{}{{team=\"{}\"}} {:.17g}\n", name, label_text(team),
                                 static_cast<double>(measure(team, held)));
        }
    }

    const std::string& text() const { return text_; }

private:
    void introduce(std::string_view name, std::string_view help) {
        text_ += fmt::format("# HELP reservectl_{0} {1}\n# TYPE reservectl_{0} {2}\n", name, help,
                             name.ends_with("_total") ? "counter" : "gauge");
    }

    const std::map<std::string, TeamRow>& teams_;
    std::string text_;
};

void add_activity(Exposition& out, const usage::TeamActivity& seen) {
    const auto gpus = [&](double Shares::*share) {
        return [&seen, share](const std::string& team, const TeamRow&) {
            return seen.gpus.contains(team) ? seen.gpus.at(team).*share : 0;
        };
    };
    out.add_by_team("team_gpus_used", "Held GPUs that the team's jobs use.", gpus(&Shares::team));
    out.add_by_team("team_gpus_used_by_others", "Held GPUs that other jobs use.",
                    gpus(&Shares::others));
    out.add_by_team("team_gpus_used_by_short_jobs",
                    "The part of those that short jobs have borrowed.", gpus(&Shares::short_jobs));
    out.add_by_team("team_gpus_idle", "Held GPUs that are in service and unused.",
                    gpus(&Shares::idle));
    out.add_by_team("team_gpus_down", "Held GPUs that are out of service.", gpus(&Shares::down));
    out.add_by_team("team_jobs_waiting", "The team's queued jobs.",
                    [&](const std::string& team, const TeamRow&) {
                        return seen.waiting.contains(team) ? seen.waiting.at(team) : 0;
                    });
    out.add("jobs_waiting", "All queued jobs.", seen.all_waiting);
}

void add_kept_waiting(Exposition& out, const std::vector<starter::KeptWaiting>& kept) {
    const auto of_kind = [&](EventKind kind) {
        return [&kept, kind](const std::string& team, const TeamRow&) {
            return std::ranges::count_if(
                kept, [&](const auto& each) { return each.team == team && each.kind == kind; });
        };
    };
    out.add_by_team("team_jobs_kept_waiting", "Jobs that wait although the team's nodes have room.",
                    of_kind(EventKind::team_kept_waiting));
    out.add("jobs_kept_waiting", "The same for all nodes, the unreserved ones too.",
            std::ranges::count(kept, EventKind::team_kept_waiting, &starter::KeptWaiting::kind));
    out.add_by_team("team_short_jobs_overdue",
                    "Short jobs that have kept a job of the team waiting for longer than max_time.",
                    of_kind(EventKind::short_job_overdue));
}

}  // namespace

std::string metrics_text(const Policy& policy, const std::map<std::string, TeamRow>& teams,
                         const Poll* poll, std::uint64_t refusals, std::uint64_t polls) {
    Exposition out(teams);
    out.add_by_team("team_nodes_held", "Nodes that the team holds.",
                    [](const std::string&, const TeamRow& held) { return held.nodes.size(); });
    out.add_by_team("team_gpus_held", "GPUs on those nodes.",
                    [](const std::string&, const TeamRow& held) { return held.gpus; });
    if (poll != nullptr) {
        add_activity(out, poll->activity);
        add_kept_waiting(out, poll->kept_waiting);
    }
    out.add("gate_refusals_total", "Job starts that reserve-gate has refused.", refusals);
    const FileStamp sync = sync::last_sync(policy.database);
    out.add("last_sync_age_seconds", "Time since a sync last left Slurm in step.",
            sync.inode == 0
                ? "+Inf"
                : std::to_string(std::max<Time>(0, current_time() - sync.changed_seconds)));
    out.add("slurm_up", "Whether slurmctld answers.", poll != nullptr ? 1 : 0);
    out.add("slurm_looks_total", "Times that reserve-web has asked Slurm for its state.", polls);
    return out.text();
}

}  // namespace reserve::web
