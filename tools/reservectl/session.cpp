#include "session.hpp"

#include <unistd.h>

#include <csignal>

#include <algorithm>

#include <fmt/core.h>

#include <cstdlib>

#include "cluster/libslurm/libslurm_cluster.hpp"
#include "config/paths.hpp"
#include "config/policy_file.hpp"

namespace reserve::cli {

Session::Session(const Arguments& arguments, std::string command_line)
    : arguments_(arguments), command_line_(std::move(command_line)), cluster_(connect_to_slurm()) {}

void Session::use_policy(Policy policy) {
    site_.emplace(*cluster_, std::move(policy), slurm_conf_path());
}

Site& Session::site() {
    if (!site_) use_policy(read_policy(policy_path(slurm_conf_path())));
    return *site_;
}

bool Session::is_for_people() const {
    return !wants_json() && !arguments_.has("--noheader") && !arguments_.has("--parsable2");
}

void Session::show(const Table& table, const std::function<Json::Object()>& document) const {
    if (wants_json()) {
        print_json(document());
    } else {
        print_text(table.str({!arguments_.has("--noheader"), arguments_.has("--parsable2")}));
    }
}

void Session::print_json(Json::Object fields) {
    print_text(Json::document(std::move(fields)).str() + "\n");
}

Actor Session::actor() const {
    const std::string user = user_name(getuid()), behind_sudo(or_empty(std::getenv("SUDO_USER")));
    if (behind_sudo.empty() || behind_sudo == user) return {user, "", geteuid()};
    return {behind_sudo, "sudo", geteuid()};
}

WriteOptions Session::write_options() {
    return {command_line_, dry_run(), progress_bar("steering queued jobs"),
            [this](const WriteResult& result) {
                // A reader that has seen enough, such as head, must not stop the sync.
                std::signal(SIGPIPE, SIG_IGN);
                print_change(result);
                std::fflush(stdout);
            }};
}

void Session::print_change(const WriteResult& result) {
    if (wants_json() || std::exchange(change_is_printed_, true)) return;
    print_lines(result.remarks);
    print_changes(result.changes);
    print_lines(result.impact.lines(site().now()), "  ");
    if (result.id != 0) {
        Names ids;
        for (const auto id : result.new_reservations()) ids.push_back(std::to_string(id));
        if (!ids.empty())
            print_line(
                fmt::format("New reservation{}: {}.", ids.size() == 1 ? "" : "s", first_few(ids)));
        print_line(fmt::format("Saved as change {}.", result.id));
    } else if (result.change.empty()) {
        const bool requeues =
            std::ranges::any_of(result.impact.intruders, &Impact::Intruder::requeued);
        print_line(requeues ? "The reservations stay as they are."
                            : "Already so. Nothing changed.");
    }
}

Exit Session::report(const WriteResult& result) {
    print_change(result);
    if (wants_json()) {
        print_json(result.json());
    } else if (result.weights) {
        for (const auto& group : *result.weights) print_line("  " + group.line());
    }
    for (const auto& warning : result.warnings) warn(warning);
    if (result.in_step) return Exit::done;
    print_error("saved, but Slurm is not yet in step",
                "Once the cause above is mended, reservectl sync finishes it.");
    return Exit::out_of_step;
}

Exit Session::write(Edit edit) {
    edit.reason = arguments_.find("--reason");
    return report(reserve::write(site(), edit, actor(), write_options()));
}

}  // namespace reserve::cli
