#include "simulation/plugin.hpp"

#include "cluster/qos_table.hpp"
#include "rules/wording.hpp"
#include "simulation/people.hpp"
#include "simulation/slurm.hpp"
#include "steering/markers.hpp"

namespace reserve::sim {

void Plugin::refresh() {
    const bool new_policy = policy_.refresh(policy_path_);
    if (const auto trouble = database_.refresh(policy_.policy().database))
        throw std::runtime_error("the plugin says: " + *trouble);
    const store::StateCache::Content& content = database_.content();
    if (!new_policy && content.state == built_from_.state && content.layout == built_from_.layout)
        return;
    built_from_ = content;
    steering_.emplace(
        Snapshot(policy_.policy(), *content.state, slurm_.nodes.names, slurm_.settings.accounting,
                 content.layout->partitions),
        *content.layout,
        [this](const std::string& name) { return slurm_.reservations.contains(name); },
        [this] { return steering::starter_is_running(policy_.policy()); });
}

Request Plugin::request_of(const Job& job) {
    return steering::make_request(steering_->snapshot(),
                                  {job.uid, job.account, job.needs.partitions, job.qos,
                                   job.reservations, job.sharing, job.gave_no_qos, job.time_limit},
                                  *this);
}

steering::Outcome Plugin::on_submit(const Job& job, Time now) {
    refresh();
    if (policy_.policy().mode != Mode::enforce) return {};
    steering::Submission submission{request_of(job), job.needs, job.exclude};
    submission.request.is_new = true;
    submission.batch = job.batch;
    submission.may_pause = submission.may_await_nodes = true;
    if (job.least_time != forever) submission.time_limit = job.least_time;
    return admit(*steering_, *database_.content().inventory, submission, now);
}

steering::Outcome Plugin::on_update(const Job& job, const std::optional<std::string>& note,
                                    const JobUpdate& update,
                                    const std::optional<std::string>& partition, bool by_operator,
                                    Time now) {
    if (by_operator && update.reservation == steering::marker::leave_reservation)
        return {.reservation = ""};
    if (!update.exclude && !update.reservation && !update.qos && !partition) return {};
    refresh();
    Job changed = job;
    if (partition) changed.needs.partitions = {*partition};
    if (update.qos) changed.qos = split(*update.qos);
    steering::Outcome outcome = steering::admit_edit(
        *steering_, *database_.content().inventory,
        {request_of(job), request_of(changed), job.exclude, note, update.exclude, "", by_operator,
         join(job.reservations), update.reservation.has_value(), update.qos.has_value(), false,
         true, job.time_limit},
        now);
    if (outcome.list) offers_.note(job.id, outcome.offered, now);
    return outcome;
}

steering::StartCheck Plugin::on_start(const Job& job, Time now) {
    refresh();
    const auto request = [&] {
        Job alone = job;
        alone.sharing = Sharing::same_user;
        alone.gave_no_qos = false;
        alone.time_limit = forever;
        return request_of(alone);
    };
    return steering::check_start(
        steering_->snapshot(),
        {.nodes = job.nodes,
         .request = request,
         .sharing_and_time_limit =
             [&] { return std::pair(job.sharing, job.time_limit.value_or(forever)); },
         .offered = offers_.take(job.id, now)},
        now);
}

std::string Plugin::explain(const steering::StartCheck& check) const {
    return describe_misplacement(steering_->snapshot(), *database_.content().inventory,
                                 check.request, check.forbidden, check.time);
}

steering::OwnerLookup::Association Plugin::association(uid_t uid, const std::string& account,
                                                       const std::string& partition,
                                                       bool /*with_qos*/) const {
    return {slurm_.accounts.chain(uid, account, partition), person(uid).user.name};
}

Names Plugin::accounts_among(uid_t uid, const Names& accounts) const {
    Names found;
    for (auto [each, last] = slurm_.accounts.of_user.equal_range(uid); each != last; ++each)
        found = followed_by(found, slurm_.accounts.with_ancestors(each->second.account));
    std::erase_if(found, [&](const auto& name) { return !contains(accounts, name); });
    return found;
}

Time Plugin::max_time_of(const std::string& partition) const {
    const auto found = std::ranges::find(slurm_.partitions, partition, &Partition::name);
    return found == slurm_.partitions.end() ? forever : found->max_time;
}

bool Plugin::can_replace(const std::string& usual, const std::string& qos,
                         const Names& partitions) const {
    return QosTable(slurm_.qos, slurm_.partitions, false).can_replace(usual, qos, partitions);
}

Identity Plugin::unix_user(uid_t uid, bool with_groups) const {
    return {.user = person(uid).user.name, .groups = with_groups ? person(uid).groups : Names{}};
}

}  // namespace reserve::sim
