#include "simulation/slurm.hpp"

#include "base/error.hpp"
#include "queue/queue_review.hpp"
#include "simulation/people.hpp"
#include "steering/markers.hpp"

namespace reserve::sim {

namespace {

constexpr Time requeue_delay = 120;

void set_nice(Job& job, std::int64_t nice) {
    constexpr std::int64_t first_priority = 1'000'000;
    job.nice = nice;
    job.priority = static_cast<std::uint32_t>(first_priority - job.id - nice);
}

Error refused(const std::string& why) {
    return failure("Slurm would not: " + why);
}

}  // namespace

Slurm::Slurm(const Time& now, std::string policy_path, bool accounting)
    : settings{.accounting = accounting, .submit_plugins = {"reserve"}},
      accounts(accounting ? accounts_of_people() : Accounts{}),
      nodes{.names = NodeSet::parse("n[1-8]")},
      partitions{
          {"main", nodes.names}, {"half", NodeSet::parse("n[3-6]")}, {"scavenger", nodes.names}},
      now_(now),
      policy_path_(std::move(policy_path)) {
    for (const auto& name : nodes.names) {
        Node& node = nodes.visible.emplace_back(Node{name, {.cpus = 2}});
        for (const Partition& each : partitions) {
            if (each.nodes.contains(name)) node.traits.partitions.push_back(each.name);
        }
    }
    restart();
}

void Slurm::restart() {
    for (Node& node : nodes.visible) {
        node.weight = 1;
        node.traits.features = node.active_features = {};
    }
    plugin_.emplace(*this, policy_path_);
    notices = {.has_gap = true};
}

JobId Slurm::submit(const Submit& asked) {
    const Person& owner = person(asked.user);
    Job job{.id = ++last_id,
            .label = std::to_string(last_id),
            .uid = owner.user.uid,
            .account = settings.accounting && asked.account.empty() ? owner.accounts.front()
                                                                    : asked.account,
            .needs = {.partitions = {asked.partition}, .nodes = asked.nodes},
            .exclude = asked.exclude,
            .reason = "Resources",
            .batch = asked.batch,
            .requeueable = asked.batch && asked.requeueable,
            .submitted = now_,
            .least_time = asked.limit};
    if (asked.licences > 0) job.licences = "matlab:" + std::to_string(asked.licences);
    job.qos = split(asked.qos);
    job.gave_no_qos = asked.qos.empty();
    if (asked.limit != forever) job.time_limit = asked.limit;
    notices.submitters.insert(job.uid);
    const steering::Outcome outcome = plugin_->on_submit(job, now_);
    if (outcome.refuse) throw refused(outcome.message);
    job.exclude = NodeSet::parse(outcome.list.value_or(job.exclude)).str();  // a submit merges it
    job.reservations = split(outcome.reservation.value_or(""));
    if (outcome.qos || (job.gave_no_qos && !qos.empty()))
        job.qos = {outcome.qos.value_or("normal")};
    job.sharing = outcome.sharing.value_or(job.sharing);
    // A job in no reservation may wait for the nodes of one.
    const NodeSet possible = job.reservations.empty() && outcome.awaits_nodes_at
                                 ? nodes_of_partition(job) - NodeSet::parse(job.exclude)
                                 : open_to(job);
    if (std::cmp_less(possible.size(), asked.nodes))
        throw refused("Requested node configuration is not available");
    set_nice(job, asked.nice);
    job.eligible =
        outcome.awaits_nodes_at.value_or(now_ + (outcome.pause ? steering::overflow_delay : 0));
    JobRecord& record = jobs[job.id] = {job, asked};
    record.awaits_nodes = outcome.awaits_nodes_at.has_value();
    if (outcome.pause || record.awaits_nodes) record.not_before = job.eligible;
    if (outcome.note) record.note = outcome.note->substr(steering::marker::own_list.size());
    return job.id;
}

void Slurm::update(JobId id, const JobUpdate& update, bool by_operator,
                   const std::optional<std::string>& partition) {
    if (!jobs.contains(id)) throw refused("Job has already finished");
    JobRecord& record = jobs.at(id);
    Job& job = record.job;
    notices.edited.insert(id);
    JobUpdate asked = update;
    const bool stops_awaiting = record.awaits_nodes && job.stage == Job::Stage::queued &&
                                (update.exclude || update.reservation || partition);
    if (stops_awaiting && !asked.exclude) asked.exclude = steering::marker::steer_again;
    const steering::Outcome outcome =
        plugin_->on_update(job, record.note, asked, partition, by_operator, now_);
    if (outcome.refuse) throw refused(outcome.message);
    const auto list = outcome.list ? outcome.list : update.exclude;
    const auto reservation = outcome.reservation ? outcome.reservation : update.reservation;
    if (job.stage != Job::Stage::queued && (list || partition || update.start_now || update.qos))
        throw refused("Job is no longer pending");
    if (list && !nodes.names.includes(NodeSet::parse(*list))) throw refused("Invalid node name");
    if (reservation && !reservation->empty() && !reservations.contains(*reservation))
        throw refused("Requested reservation is invalid");

    job.exclude = list.value_or(job.exclude);
    if (list) record.offered_at = outcome.offered.empty() ? 0 : now_;
    if (reservation) job.reservations = split(*reservation);
    if (partition) job.needs.partitions = {*partition};
    if (const auto new_qos = outcome.qos ? outcome.qos : update.qos) job.qos = {*new_qos};
    if (!by_operator) record.edited_at = now_;
    job.requeueable = update.requeueable.value_or(job.requeueable);
    job.on_hold = update.hold || (job.on_hold && job.reason != "BadConstraints");
    if (stops_at_waiting_jobs) job.reason = "None";
    if (update.nice && job.nice == record.asked.nice) record.boosted_at = now_;
    if (update.nice) set_nice(job, *update.nice);
    if (stops_awaiting) record.awaits_nodes = false;
    if (update.start_now || stops_awaiting ||
        (outcome.end_pause && record.requeued_at == 0 && job.eligible > now_))
        record.not_before = job.eligible = now_;
}

void Slurm::requeue(JobId id, bool hold) {
    if (!jobs.contains(id) || jobs.at(id).job.stage != Job::Stage::running)
        throw refused("Job is not running");
    JobRecord& record = jobs.at(id);
    if (!record.job.requeueable) throw refused("Requested operation is presently disabled");
    notices.started_or_ended.insert(id);
    record.job.stage = Job::Stage::queued;
    record.job.nodes.clear();
    record.job.end = forever;
    record.job.on_hold = hold;
    record.requeued_at = now_;
    record.not_before = record.job.eligible = now_ + requeue_delay;
    count_busy_cpus();
}

void Slurm::finish(JobId id, JobRecord::End end) {
    JobRecord& record = ended.insert(jobs.extract(id)).position->second;
    if (record.job.stage == Job::Stage::running) notices.started_or_ended.insert(id);
    record.job.stage = Job::Stage::over;
    record.end = end;
    count_busy_cpus();
}

void Slurm::end_finished_jobs() {
    std::vector<JobId> done;
    for (const auto& [id, record] : jobs) {
        if (!record.in_prolog && record.job.end <= now_) done.push_back(id);
    }
    for (const JobId id : done) finish(id, JobRecord::End::finished);
    constexpr Time between_purges = 30;
    std::erase_if(reservations, [&](const auto& entry) {
        return entry.second.window.end < now_ - between_purges;
    });
}

void Slurm::set_broken(const std::string& name, bool is_broken) {
    Node& node = *std::ranges::find(nodes.visible, name, &Node::name);
    node.is_broken = node.withdrawn = is_broken;
    node.in_service = !is_broken;
    node.state = is_broken ? "drained" : "idle";
}

void Slurm::update_nodes(const NodeSet& some, const NodeUpdate& update) {
    for (Node& node : nodes.visible) {
        if (!some.contains(node.name)) continue;
        node.weight = update.weight.value_or(node.weight);
        if (update.features)
            std::tie(node.traits.features, node.active_features) = *update.features;
    }
}

void Slurm::put_reservation(const NativeReservation& reservation, bool is_new) {
    if (reservations.contains(reservation.name) == is_new)
        throw refused(is_new ? "Duplicate reservation name" : "Requested reservation is invalid");
    if (!is_new && reservation.window.empty()) throw refused("Invalid time specified");
    reservations[reservation.name] = reservation;
}

void Slurm::delete_reservation(const std::string& name) {
    for (const auto& entry : jobs) {
        if (contains(entry.second.job.reservations, name))
            throw refused("Requested reservation is in use");
    }
    if (reservations.erase(name) == 0) throw refused("Requested reservation is invalid");
}

const NodeSet& Slurm::nodes_of_partition(const Job& job) const {
    return std::ranges::find(partitions, job.needs.partitions.front(), &Partition::name)->nodes;
}

NodeSet Slurm::open_to(const Job& job) const {
    const NodeSet open = nodes_of_partition(job) - NodeSet::parse(job.exclude);
    NodeSet unreserved = open;
    for (const auto& [name, each] : reservations) {
        if (!each.window.empty()) unreserved = unreserved - each.nodes;
    }
    if (job.reservations.empty()) return unreserved;
    const NativeReservation& own = reservations.at(job.reservations.front());
    if (contains(own.flags, "ANY_NODES")) return unreserved;
    return contains(own.flags, "FLEX") ? (open & own.nodes) | unreserved : open & own.nodes;
}

NodeSet Slurm::behind_barriers(const JobRecord& record) const {
    NodeSet closed;
    for (const auto& [name, each] : reservations) {
        const bool binds = record.job.reservations.empty() || contains(each.flags, "MAINT");
        if (each.window.empty() && binds && each.window.overlaps(queue::stay_of(record.job, now_)))
            closed = closed | each.nodes;
    }
    return closed;
}

std::vector<JobRecord*> Slurm::ready_jobs() {
    std::vector<JobRecord*> ready;
    for (auto& [id, record] : jobs) {
        if (is_up && record.job.stage == Job::Stage::queued && !record.job.on_hold &&
            !record.in_prolog && record.not_before <= now_)
            ready.push_back(&record);
    }
    if (stops_at_waiting_jobs) {
        std::ranges::stable_sort(ready, std::greater{}, [](const JobRecord* each) {
            return std::pair(!each->job.reservations.empty(), each->job.priority);
        });
    }
    return ready;
}

std::vector<JobId> Slurm::schedule() {
    std::vector<JobId> started;
    NodeSet given_up;
    for (JobRecord* ready : ready_jobs()) {
        JobRecord& record = *ready;
        Job& job = record.job;
        if (left_to_backfill.contains(job.id)) continue;
        if (unfit.contains(job.id)) {
            job.on_hold = !given_up.includes(open_to(job));
            if (job.on_hold) job.reason = "BadConstraints";
            continue;
        }
        if (at_their_limit.contains(job.uid)) {
            if (!given_up.includes(open_to(job))) job.reason = at_their_limit.at(job.uid);
            continue;
        }
        if (record.asked.licences > 0 && !given_up.includes(open_to(job)) &&
            record.asked.licences > free_licences().at("matlab")) {
            job.reason = "Licenses";
            if (contains(settings.scheduler_parameters, "bf_licenses")) break;
            continue;
        }
        Names chosen;
        const NodeSet open = record.strays
                                 ? nodes_of_partition(job) - NodeSet::parse(record.asked.exclude)
                                 : open_to(job);
        for (const auto& name : open - given_up - behind_barriers(record)) {
            const Node& node = *nodes.find(name);
            if (node.in_service && node.cpus_used < node.traits.cpus &&
                std::cmp_less(chosen.size(), job.needs.nodes))
                chosen.push_back(name);
        }
        if (std::cmp_less(chosen.size(), job.needs.nodes)) {
            if (!stops_at_waiting_jobs) continue;
            if (given_up.empty() || !job.reason.ends_with("Limit"))
                job.reason = given_up.empty() ? "Resources" : "Priority";
            given_up = given_up |
                       (job.reservations.empty() ? nodes.names
                                                 : reservations.at(job.reservations.front()).nodes);
            continue;
        }
        notices.started_or_ended.insert(job.id);
        job.stage = Job::Stage::running;
        job.nodes = NodeSet(chosen).str();
        job.start = now_;
        job.end = now_ + record.asked.runtime;
        record.in_prolog = true;
        record.has_strayed = std::exchange(record.strays, false);
        count_busy_cpus();
        started.push_back(job.id);
    }
    return started;
}

bool Slurm::end_prolog(JobId id, bool failed) {
    if (!jobs.contains(id)) return false;
    JobRecord& record = jobs.at(id);
    record.in_prolog = false;
    const bool has_nodes = record.job.stage == Job::Stage::running;
    if (failed && !record.job.requeueable) {
        finish(id, JobRecord::End::killed);
    } else if (failed && has_nodes) {
        requeue(id, false);
    }
    return has_nodes && !failed;
}

std::map<std::string, std::int64_t> Slurm::free_licences() const {
    std::int64_t free = licences;
    for (const auto& [id, record] : jobs)
        free -= record.job.stage == Job::Stage::running ? record.asked.licences : 0;
    return {{"matlab", free}};
}

void Slurm::count_busy_cpus() {
    ByNode<int> busy;
    for (const auto& entry : jobs) {
        for (const auto& name : NodeSet::parse(entry.second.job.nodes)) ++busy[name];
    }
    for (Node& node : nodes.visible) node.cpus_used = busy[node.name];
}

}  // namespace reserve::sim
