#include "writer.hpp"

#include <fmt/format.h>

#include "budget.hpp"
#include "config/paths.hpp"
#include "config/policy_follower.hpp"
#include "output/json.hpp"

namespace reserve::web {

namespace {

/// A broken file is the site's fault, not the request's.
Policy policy_for_writing() try {
    return config::PolicyFollower::of_site(config::slurm_conf_path()).policy_or_throw();
} catch (const Error& error) {
    throw failure(error.what(), error.hint());
}

}  // namespace

void Writer::take_turn(bool is_administrators, bool dry_run,
                       const std::function<void(Site&)>& work) {
    Lane& lane = !is_administrators ? users_ : dry_run ? previews_ : saves_;
    const std::unique_lock turn(lane.turn, std::chrono::seconds(30));
    if (!turn) throw HttpError(503, "earlier changes are still in progress", "Try again.");
    Site site(*lane.cluster, policy_for_writing(), config::slurm_conf_path());
    work(site);
}

Response Writer::run(const cli::Invocation& invocation, const Caller& caller) {
    const edits::Edit edit = invocation.edit(current_time());
    write::WriteResult result;
    take_turn(caller.role == Role::administrator, invocation.is_dry_run(), [&](Site& site) {
        result = write::write(site, edit, caller.actor(),
                              {.command = invocation.line,
                               .dry_run = invocation.is_dry_run(),
                               .before_saving = Budget::lift});
    });
    if (result.id != 0)
        log_line(fmt::format("change {} by {}: {}", result.id, caller.user, invocation.line));
    return json_response(json_text(result.json()), result.in_step ? 200 : 202);
}

}  // namespace reserve::web
