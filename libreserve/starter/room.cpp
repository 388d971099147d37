#include "starter/room.hpp"

#include <algorithm>

#include "steering/markers.hpp"

namespace reserve::starter {

const NodeSet& Room::Nodes::with_room_among(const steering::AllowedNodes& allowed_nodes) {
    const auto [entry, is_new] = by_allowed_nodes.try_emplace(allowed_nodes.sum);
    if (is_new) entry->second = allowed_nodes.allowed & with_room;
    return entry->second;
}

Room::Room(const Site& site, const Preemption& preemption, const QueueIndex& index)
    : site_(site),
      preemption_(preemption),
      index_(index),
      slurms_nodes_(site.view().nodes()),
      running_version_(index.running_version()),
      usual_(count_nodes(&QueueIndex::Entry::scavenges)) {
    Names awaited;
    for (const Node& node : slurms_nodes_->visible) {
        if (node.is_awaited) awaited.push_back(node.name);
    }
    awaited_ = NodeSet(std::move(awaited));
    for (const auto& [id, entry] : index.running()) {
        ++running_tasks_[entry->job->array.id];
        running_of_[entry->job->account] += id;
        running_of_[std::to_string(entry->job->uid)] += id;
    }
}

bool Room::is_current() const {
    return slurms_nodes_ == site_.view().nodes() && running_version_ == index_.running_version();
}

Room::Nodes Room::count_nodes(
    const std::function<bool(const QueueIndex::Entry&)>& makes_way) const {
    fit::Resources resources(*slurms_nodes_, site_.controller().counts_memory);
    for (const auto& [id, entry] : index_.running()) {
        const Job& job = *entry->job;
        resources.note_running(
            job, makes_way(*entry) ? std::optional(preemption_.fate_of(job)) : std::nullopt);
    }
    // Barriers and the site's own reservations. Ours for the teams keep nobody from their nodes.
    for (NativeReservation& each : site_.view().reservations()) {
        if (each.whole_nodes &&
            (!steering::is_our_reservation(each.name) || steering::is_barrier(each.name)))
            resources.note_reserved(std::move(each.nodes), each.window);
    }
    NodeSet with_room = resources.nodes_with_room();
    return {std::move(resources), std::move(with_room)};
}

Room::Nodes& Room::nodes_for(const Job& job) {
    if (!site_.controller().preempt_type.starts_with("preempt/")) return usual_;
    const auto [found, is_new] =
        by_qos_and_partitions_.try_emplace({job.qos, job.needs.partitions});
    std::optional<Nodes>& nodes = found->second;
    const auto is_victim = [&](const QueueIndex::Entry& entry) {
        return !entry.scavenges && preemption_.may_preempt(job, *entry.job);
    };
    if (is_new && std::ranges::any_of(index_.running(),
                                      [&](const auto& each) { return is_victim(*each.second); }))
        nodes.emplace(
            count_nodes([&](const auto& entry) { return entry.scavenges || is_victim(entry); }));
    return nodes ? *nodes : usual_;
}

std::uint32_t Room::running_tasks(JobId array) const {
    const auto found = running_tasks_.find(array);
    return found != running_tasks_.end() ? found->second : 0;
}

std::size_t Room::fingerprint_of_limits(const Job& job) const {
    std::size_t sum = 0;
    for (const auto& whose : {job.account, std::to_string(job.uid)}) {
        if (const auto found = running_of_.find(whose); found != running_of_.end())
            sum += found->second;
    }
    return sum;
}

const std::map<std::string, std::int64_t>& Room::free_licences() {
    if (!free_licences_) free_licences_ = site_.ask().free_licences();
    return *free_licences_;
}

const Limits* Room::limits_of(const Job& job) {
    if (!site_.controller().enforces_limits) return nullptr;
    std::pair key{job.uid, job.account};
    if (const auto found = limits_.find(key); found != limits_.end()) return &found->second;
    if (lookups_left_ == 0) return nullptr;
    --lookups_left_;
    Limits limits = site_.ask().limits(site_.name_of(job.uid),
                                       site_.accounts().with_ancestors(lower(job.account)));
    return &limits_.emplace(std::move(key), std::move(limits)).first->second;
}

const NodeSet& OpenNodes::among(Room::Nodes& nodes, const steering::AllowedNodes& allowed_nodes) {
    const NodeSet& with_room = nodes.with_room_among(allowed_nodes);
    if (kept_.empty() || with_room.empty()) return with_room;
    const auto [entry, is_new] = by_nodes_with_room_.try_emplace(&with_room);
    auto& [open, kept] = entry->second;
    if (is_new) open = with_room;
    const auto is_kept = [&](const std::string& name) { return kept_.contains(name); };
    if (std::exchange(kept, kept_.size()) != kept_.size() && std::ranges::any_of(open, is_kept)) {
        Names names = open.names();
        std::erase_if(names, is_kept);
        open = NodeSet(std::move(names));
    }
    return open;
}

void OpenNodes::keep_for(const Job& job, const NodeSet& nodes) {
    for (const auto& name : nodes) kept_.emplace(name, &job);
}

}  // namespace reserve::starter
