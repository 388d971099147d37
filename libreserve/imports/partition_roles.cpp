#include "imports/partition_roles.hpp"

#include <algorithm>

namespace reserve::imports {
namespace {

using Role = PartitionRole::Kind;
using Indices = std::vector<std::size_t>;  ///< in the list of partitions

Names words_of(const std::string& name) {
    return split(lower(name), "-_.0123456789");
}

bool is_named_for_scavengers(const std::string& name) {
    static const Names words{"scavenge",    "scavenger",   "scav",    "preempt",
                             "preemptable", "preemptible", "requeue", "killable",
                             "guest",       "ckpt",        "backfill"};
    return share_a_name(words_of(name), words);
}

/// smith-priority may be all that Smith's lab has, but gpu-priority is nobody's.
bool is_named_for_a_purpose(const std::string& name) {
    static const Names operators{"admin", "admins",      "sysadmin", "sysadm",    "staff",
                                 "maint", "maintenance", "operator", "operators", "systems"};
    static const Names purposes{"priority", "prio", "high", "urgent", "debug", "test", "long"};
    Names words = words_of(name);
    std::erase_if(words, [](const auto& each) { return each == "cpu" || each == "gpu"; });
    return share_a_name(words, operators) ||
           (!words.empty() &&
            std::ranges::all_of(words, [](const auto& each) { return contains(purposes, each); }));
}

bool is_named_for_all(const std::string& name) {
    static const Names plain{"batch",   "bigmem", "compute", "cpu",    "general", "gpu",
                             "highmem", "main",   "normal",  "public", "shared",  "standard"};
    const Names words = words_of(name);
    return !words.empty() &&
           std::ranges::all_of(words, [](const auto& each) { return contains(plain, each); });
}

/// Whether all of it names a kind of work or of node: gpu-debug and a100 do, smith-debug does not.
bool is_named_for_a_service(const std::string& name) {
    static const Names services = split(
        "build ci class cloud course datamover dbg dev devel development dtn education express "
        "fast fat himem hugemem int inter interactive jupyter large largemem login low medium mem "
        "mpi ondemand ood parallel quick serial short small teaching testing training transfer vis "
        "visualisation visualization viz xfer",
        " ");
    static const Names gpus =
        split("a10 a30 a40 a100 b200 gh200 h100 h200 l4 l40 l40s mi250 mi300 p100 t4 v100", " ");
    const auto is_service = [](const std::string& word) {
        return contains(services, word) || is_named_for_all(word) || is_named_for_a_purpose(word) ||
               is_named_for_scavengers(word);
    };
    Names parts = split(lower(name), "-_.");
    const bool names_a_gpu =
        std::erase_if(parts, [](auto& each) { return contains(gpus, each); }) > 0;
    const Names words = words_of(join(parts, "-"));
    return (names_a_gpu || !words.empty()) && std::ranges::all_of(words, is_service);
}

bool is_listed(const Partition& partition, const Policy& policy) {
    const auto scavenges = [&](const auto& qos) {
        return contains(policy.scavenge.qos, lower(qos));
    };
    return contains(policy.scavenge.partitions, partition.name) ||
           contains(policy.exempt.partitions, partition.name) ||
           (!partition.allow_qos.empty() && std::ranges::all_of(partition.allow_qos, scavenges));
}

/// Counts the nodes that partitions have in common. Nodes that are in exactly the same partitions
/// are counted as one set, and even a large cluster has few such sets.
class Overlaps {
public:
    explicit Overlaps(const std::vector<Partition>& partitions) : sets_of_(partitions.size()) {
        ByNode<Indices> places;
        for (std::size_t i = 0; i < partitions.size(); ++i) {
            for (const auto& node : partitions[i].nodes) places[node].push_back(i);
        }
        all_nodes = places.size();
        for (const auto& entry : places) ++sets_[entry.second];
        for (const auto& set : sets_) {
            for (const std::size_t place : set.first) sets_of_[place].push_back(&set);
        }
    }

    /// How many nodes it has in common with each other partition, where it has any.
    std::map<std::size_t, std::size_t> neighbours_of(std::size_t place) const {
        std::map<std::size_t, std::size_t> common;
        for (const auto* set : sets_of_[place]) {
            for (const std::size_t other : set->first) common[other] += set->second;
        }
        common.erase(place);
        return common;
    }

    /// How many of its nodes are in any of `others`, which is sorted.
    std::size_t covered(std::size_t place, const Indices& others) const {
        std::size_t count = 0;
        for (const auto* set : sets_of_[place]) {
            const auto covers = [&](std::size_t each) {
                return std::ranges::binary_search(others, each);
            };
            if (std::ranges::any_of(set->first, covers)) count += set->second;
        }
        return count;
    }

    std::size_t all_nodes = 0;

private:
    using Sets = std::map<Indices, std::size_t>;

    Sets sets_;
    std::vector<std::vector<const Sets::value_type*>> sets_of_;
};

class RoleFinder {
public:
    RoleFinder(const PartitionedSite& site, const std::vector<PartitionUsers>& users)
        : roles(site.partitions.size()),
          partitions_(site.partitions),
          imported_teams_(site.imported_teams),
          users_(users),
          overlaps_(site.partitions) {
        for (const Partition& each : partitions_)
            longest_limit_ = std::max(longest_limit_, each.max_time);
    }

    void run(const Policy& policy, const Names& owners) {
        Indices undecided;
        for (std::size_t i = 0; i < roles.size(); ++i) {
            const auto who = users_[i].kind;
            roles[i].kind = is_listed(partitions_[i], policy)       ? Role::listed
                            : who == PartitionUsers::Kind::everyone ? Role::open
                            : who == PartitionUsers::Kind::root     ? Role::operators
                                                                    : Role::owner;
            if (roles[i].kind == Role::owner && !contains(owners, partitions_[i].name))
                undecided.push_back(i);
        }
        // An overlay is a partition that only gives another way onto other partitions' nodes. The
        // widest are judged first, so that one which proves to be an overlay is not held against
        // the owners beneath it.
        std::ranges::stable_sort(undecided, std::greater{}, [&](auto i) { return size_of(i); });
        for (const auto step :
             {&RoleFinder::go_by_name, &RoleFinder::find_overlay, &RoleFinder::find_lesser_role}) {
            for (const std::size_t place : undecided) {
                if (roles[place].kind == Role::owner) (this->*step)(place);
            }
        }
        for (std::size_t i = 0; i < roles.size(); ++i)
            roles[i].is_scavenger = roles[i].kind != Role::owner && makes_way_for_owners(i);
    }

    std::vector<PartitionRole> roles;

private:
    std::size_t size_of(std::size_t place) const { return partitions_[place].nodes.size(); }

    bool makes_way(std::size_t place, std::size_t other) const {
        const Partition& partition = partitions_[place];
        return is_named_for_scavengers(partition.name) ||
               (partition.preemptable.value_or(false) &&
                partition.priority_tier < partitions_[other].priority_tier);
    }

    /// Whether it overlaps some owner's partition, and its jobs yield to those of each such owner.
    bool makes_way_for_owners(std::size_t place) const {
        const Indices owners = neighbours(place, Role::owner);
        return !owners.empty() &&
               std::ranges::all_of(owners, [&](auto owner) { return makes_way(place, owner); });
    }

    Indices neighbours(std::size_t place, Role role) const {
        Indices found;
        for (const auto& entry : overlaps_.neighbours_of(place)) {
            if (roles[entry.first].kind == role) found.push_back(entry.first);
        }
        return found;
    }

    Indices owners_and_open_beside(std::size_t place) const {
        Indices both;
        std::ranges::merge(neighbours(place, Role::owner), neighbours(place, Role::open),
                           std::back_inserter(both));
        return both;
    }

    void decide(std::size_t place, Role role, const Indices& beneath) {
        roles[place].kind = role;
        for (const std::size_t other : beneath)
            roles[place].beneath.push_back(partitions_[other].name);
    }

    bool have_different_users(const Indices& places) const {
        return std::ranges::any_of(places, [&](std::size_t each) {
            const PartitionUsers &first = users_[places.front()], &other = users_[each];
            return each != places.front() && !(first.are_among(other) && other.are_among(first));
        });
    }

    void go_by_name(std::size_t place) {
        const auto is_telling = [&](std::size_t each) {
            const std::string& name = partitions_[each].name;
            return is_named_for_a_purpose(name) || is_named_for_scavengers(name);
        };
        if (!is_telling(place)) return;
        Indices others = owners_and_open_beside(place);
        std::erase_if(others, is_telling);
        // smith-guest is for scavengers on Smith's nodes, but guests may own nodes of their own.
        const bool is_plain = is_named_for_a_purpose(partitions_[place].name) ||
                              !neighbours(place, Role::owner).empty();
        if (is_plain && 2 * overlaps_.covered(place, others) > size_of(place))
            decide(place, Role::overlay, others);
    }

    /// Marks the partition as an overlay if it mostly covers narrower ones. Wider ones do not
    /// count, since a real owner's nodes are often in a cluster-wide partition too.
    void find_overlay(std::size_t place) {
        const std::size_t size = size_of(place);
        Indices beneath, owners, strangers;
        bool swallows_open = false, swallows_owner = false;
        for (const auto& [other, common] : overlaps_.neighbours_of(place)) {
            const Role role = roles[other].kind;
            if (role != Role::open && role != Role::owner) continue;
            if (role == Role::open || !users_[other].are_among(users_[place]))
                strangers.push_back(other);
            const bool swallows = 10 * common >= 9 * size_of(other);
            if (role == Role::open) {
                if (common == size && !swallows) continue;
                if (makes_way(other, place) && !partitions_[other].is_default) continue;
                swallows_open = swallows_open || swallows;
            } else {
                if (common == size) continue;
                owners.push_back(other);
                swallows_owner = swallows_owner || swallows;
            }
            beneath.push_back(other);
        }
        if (size == overlaps_.all_nodes && !strangers.empty())
            return decide(place, Role::overlay, strangers);
        const bool spans_owners = have_different_users(owners) &&
                                  (swallows_owner || overlaps_.covered(place, owners) == size);
        if ((swallows_open || spans_owners) && 2 * overlaps_.covered(place, beneath) > size)
            decide(place, Role::overlay, beneath);
    }

    void find_lesser_role(std::size_t place) {
        const std::size_t size = size_of(place);
        for (const std::size_t owner : neighbours(place, Role::owner)) {
            if (overlaps_.covered(place, {owner}) < size || !users_[place].are_among(users_[owner]))
                continue;
            // If two partitions have the same nodes and users, the first in the file is the owner.
            if (size < size_of(owner) || owner < place || !users_[owner].are_among(users_[place]))
                return decide(place, Role::part, {owner});
        }
        roles[place].doubt = doubt_about(place);
        if (!roles[place].doubt.empty()) roles[place].kind = Role::doubtful;
    }

    std::string doubt_about(std::size_t place) const {
        const Partition& partition = partitions_[place];
        const PartitionUsers& users = users_[place];
        if (users.kind == PartitionUsers::Kind::some && !users.unresolved_qos.empty() &&
            is_named_for_all(partition.name))
            return "Its name is no owner's, and everyone may have QOS " +
                   join(users.unresolved_qos, " or ");
        if (users.kind == PartitionUsers::Kind::some_by_preference &&
            overlaps_.covered(place, owners_and_open_beside(place)) < size_of(place))
            return "Some have associations for it, but it keeps nobody out";
        for (const std::size_t open : neighbours(place, Role::open)) {
            if (partitions_[open].is_default &&
                2 * overlaps_.covered(place, {open}) > size_of(place) &&
                partitions_[open].priority_tier > partition.priority_tier)
                return "It has a lower tier there than partition " + partitions_[open].name;
        }
        // If an earlier import made a team of it, and that was applied, the administrator has
        // already decided that it is an owner.
        const bool is_settled = contains(imported_teams_, partition.name);
        return users.kind == PartitionUsers::Kind::unknown || is_settled
                   ? ""
                   : sign_of_a_service(partition);
    }

    /// Why the partition seems to be for a kind of work, such as debugging, and not for an owner;
    /// empty if nothing suggests that. Its Allow lists cannot tell, since sites restrict both
    /// alike.
    std::string sign_of_a_service(const Partition& partition) const {
        constexpr Time short_limit = 4 * 3600;
        if (is_named_for_a_purpose(partition.name) || is_named_for_a_service(partition.name))
            return "It is named for a purpose, not for an owner";
        if (!partition.allow_qos.empty() &&
            std::ranges::all_of(partition.allow_qos, is_named_for_a_service))
            return "It allows only QOS " + join(partition.allow_qos, " or ") +
                   ", named for a purpose";
        if (partition.max_time <= short_limit && partition.max_time < longest_limit_)
            return "It takes only short jobs (MaxTime=" + format_duration(partition.max_time) + ")";
        return {};
    }

    const std::vector<Partition>& partitions_;
    const Names& imported_teams_;
    const std::vector<PartitionUsers>& users_;
    Overlaps overlaps_;
    Time longest_limit_ = 0;
};

}  // namespace

std::vector<PartitionRole> roles_of_partitions(const PartitionedSite& site,
                                               const std::vector<PartitionUsers>& users,
                                               const Policy& policy, const Names& owners) {
    RoleFinder finder(site, users);
    finder.run(policy, owners);
    return std::move(finder.roles);
}

}  // namespace reserve::imports
