#include "service.hpp"

#include "config/paths.hpp"
#include "sync/last_sync.hpp"

namespace reserve::web {
namespace {

config::Directory with_groups_from(config::UserCache& users) {
    return {.groups_of = [&users](const config::UnixUser& user) {
        const Budget::Pause shared_work;
        return users.get(user.uid, true).groups.value_or(Names{});
    }};
}

/// A broken file is the site's fault and not the request's, so this gives a 500 and not a 400.
Policy policy_for_writing() try {
    return config::PolicyFollower::of_site(config::slurm_conf_path()).policy_or_throw();
} catch (const Error& error) {
    throw failure(error.what(), error.hint());
}

}  // namespace

void Writer::run(bool is_administrators, bool dry_run, const std::function<void(Site&)>& work) {
    Queue& queue = !is_administrators ? users_ : dry_run ? dry_runs_ : saves_;
    const std::unique_lock lock(queue.mutex, std::chrono::seconds(30));
    if (!lock) throw HttpError(503, "earlier changes are still in progress", "Try again.");
    Site site(*queue.cluster, policy_for_writing(), config::slurm_conf_path());
    work(site);
}

Reading::Reading(Service& service, const write::Actor& actor, Role role)
    : shared_(service.documents.shared_state()),
      site_(*cluster_, service.slurm, shared_->policy, config::slurm_conf_path(),
            {.users = with_groups_from(service.users)}) {
    service.slurm.note_last_sync(sync::last_sync(shared_->policy.database));
    const auto as_user = [&] { return write::limited_viewer(site_, actor, shared_->known.state); };
    Viewer viewer = role >= Role::reader ? Viewer::unlimited() : as_user();
    // One who may read everything still writes only as a lead.
    if (role == Role::reader && actor.named_by_proxy) {
        Viewer user = as_user();
        viewer.leads = std::move(user.leads);
        viewer.accounts_error = std::move(user.accounts_error);
    }
    site_.answer(std::move(viewer));
}

}  // namespace reserve::web
