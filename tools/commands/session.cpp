#include "session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "config/paths.hpp"
#include "config/policy_follower.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "output/json.hpp"
#include "site/root_squash.hpp"

namespace reserve::cli {

Exit report_error(output::Printer& out, const Error& error, bool was_a_write) {
    const std::string message = error.what();
    const char* stop = message.ends_with('?') ? "" : ".";
    out.error(was_a_write ? message + stop + " Nothing changed." : message, error.hint());
    switch (error.kind()) {
        case ErrorKind::bad_input: return Exit::bad_usage;
        case ErrorKind::conflict: return Exit::conflict;
        case ErrorKind::not_permitted: return Exit::not_permitted;
        default: return Exit::failed;
    }
}

Session::Session(const Invocation& invocation, write::Actor actor, output::Printer& printer,
                 Served* served)
    : out(printer),
      invocation_(invocation),
      arguments_(invocation.arguments),
      actor_(std::move(actor)),
      served_(served) {}

Exit Session::run() try {
    // Leads write through the server, since only SlurmUser's process can save and sync.
    if (served_ == nullptr && invocation_.writes()) site().require_administrator();
    if (const auto& error = served_ != nullptr ? data().viewer().accounts_error : std::nullopt)
        out.warn(
            fmt::format("cannot tell which teams you are in by your accounts: {}", error->what()));
    const auto run_command = invocation_.command->run;
    return run_command != nullptr ? run_command(*this, arguments_)
                                  : write(invocation_.edit(data().now()));
} catch (const Error& error) {
    return report_error(out, error, invocation_.writes());
}

void Session::open_site(OnBrokenPolicy on_broken) {
    const std::string conf = config::slurm_conf_path();
    cluster_ = libslurm::connect_to_slurm();
    const auto slurm_user = [&] { return Site(*cluster_, {}, conf).slurm_user(); };
    config::PolicyFollower follower([&] {
        std::string copy = config::policy_copy_for(conf);
        if (!copy.empty()) get_past_root_squash(copy, slurm_user);
        return copy;
    });
    follower.refresh(config::policy_path(conf));
    if (on_broken == OnBrokenPolicy::use_last_good) follower.require_good();
    const bool refuses = on_broken == OnBrokenPolicy::refuse;
    site_.emplace(*cluster_, refuses ? follower.policy_or_throw() : follower.policy(), conf);
    if (const auto& trouble = follower.trouble(); trouble && refuses)
        out.warn(fmt::format("{}; the last good policy stays in force. {}", trouble->what(),
                             trouble->hint()));
    get_past_root_squash(site_->policy().database, slurm_user);
}

Site& Session::unchecked_site() {
    if (served_ != nullptr) return served_->site;
    // The watcher is a service, which has to come back after a restart with nobody there to ask.
    if (!site_)
        open_site(arguments_.has("--watch") ? OnBrokenPolicy::use_last_good
                                            : OnBrokenPolicy::refuse);
    return *site_;
}

Site& Session::site() {
    if (served_ != nullptr && !served_->is_for_administrator)
        throw served_->site.not_an_administrator();
    return unchecked_site();
}

const visible::Data& Session::data() {
    if (!data_) data_.emplace(unchecked_site(), served_ != nullptr ? served_->known : nullptr);
    return *data_;
}

bool Session::is_for_people() const {
    return !wants_json() && !arguments_.has("--noheader") && !arguments_.has("--parsable2");
}

void Session::show(const output::Table& table,
                   const std::function<output::Json()>& document) const {
    if (wants_json()) {
        print_json(document());
    } else {
        out.text(table.str({!arguments_.has("--noheader"), arguments_.has("--parsable2")}));
    }
}

void Session::print_json(output::Json fields) const {
    out.text(output::to_text(output::versioned(std::move(fields))) + "\n");
}

write::WriteOptions Session::write_options() {
    return {invocation_.line, dry_run(), out.progress_bar("steering queued jobs"),
            [this](const write::WriteResult& result) {
                // A reader that has seen enough, such as head, must not stop the sync.
                std::signal(SIGPIPE, SIG_IGN);
                print_change(result);
                out.flush();
            },
            served_ != nullptr ? served_->before_saving : nullptr};
}

void Session::print_change(const write::WriteResult& result) {
    if (wants_json() || std::exchange(change_is_printed_, true)) return;
    out.lines(result.remarks);
    out.changes(result.changes);
    out.lines(result.impact.lines(data().now()), "  ");
    if (!result.changes_something()) {
        const bool requeues =
            std::ranges::any_of(result.impact.foreign_jobs, &impact::Impact::ForeignJob::requeued);
        if (requeues || result.id == 0)
            out.line(requeues               ? "The reservations stay as they are."
                     : result.is_already_so ? "Already so. Nothing changed."
                                            : "Nothing changed.");
    }
    if (result.id != 0) {
        Names ids;
        for (const auto id : result.new_reservations()) ids.push_back(std::to_string(id));
        if (!ids.empty())
            out.line(
                fmt::format("New reservation{}: {}.", ids.size() == 1 ? "" : "s", first_few(ids)));
        out.line(fmt::format("Saved as change {}.", result.id));
    }
}

Exit Session::report(const write::WriteResult& result) {
    print_change(result);
    if (wants_json()) {
        print_json(result.json());
    } else if (result.weights) {
        for (const auto& group : *result.weights) out.line("  " + group.line());
    }
    if (const auto& usable = result.impact.usable_nodes) out.aside(usable->lines(data().now()));
    for (const auto& warning : result.warnings) out.warn(warning);
    if (result.in_step) return Exit::done;
    out.error("saved, but Slurm is not yet in step",
              "Once the cause above is fixed, reservectl sync finishes it.");
    return Exit::out_of_step;
}

Exit Session::write(const edits::Edit& edit) {
    // write() checks the actor's rights itself, and cuts its result down to what they may see.
    return report(write::write(unchecked_site(), edit, actor(), write_options()));
}

}  // namespace reserve::cli
