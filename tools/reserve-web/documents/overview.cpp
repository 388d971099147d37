#include "documents/overview.hpp"

#include "base/choice.hpp"
#include "base/zone.hpp"
#include "config/rack_pattern.hpp"
#include "output/json.hpp"
#include "sync/last_sync.hpp"
#include "upkeep/barriers.hpp"
#include "write/revision.hpp"

namespace reserve::web {

using output::Json;

namespace {

using Times = std::vector<Window>;

template <class Value>
Json or_null(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

/// In seconds, with null for no end.
Json times_json(const Times& times) {
    Json::array_t items;
    for (const auto& [start, end] : times)
        items.emplace_back(Json::array_t{start, end == forever ? Json() : Json(end)});
    return items;
}

class Overview {
public:
    Overview(const visible::Data& data, const PageData& page)
        : data_(data),
          page_(page),
          policy_(data.policy()),
          now_(data.now()),
          state_(data.state()),
          rows_(data.node_names()),
          native_(data.slurm_reservations()) {}

    Json document() const {
        const Viewer& viewer = data_.viewer();
        const write::Revisions revisions(state_, page_.last_change, now_);
        const auto& by_account = page_.teams_are_accounts;
        return {{"default_policy", spelling(policy_.default_policy)},
                {"mode", spelling(policy_.mode)},
                {"always_shared", policy_.always_shared.str()},
                {"policy_file", page_.policy_file},
                {"policy_trouble", page_.policy_trouble},
                {"slurm_trouble", page_.slurm_trouble},
                {"slurm_last_seen",
                 output::time_or_null(page_.slurm_trouble.empty() ? 0 : page_.polled_at)},
                {"teams_from", by_account ? Json(*by_account ? "account" : "group") : Json()},
                {"waiting", or_null(page_.waiting)},
                {"is_limited", viewer.is_limited},
                {"hides_teams", viewer.hidden.reservations},
                {"hides_nodes", viewer.hidden.nodes},
                {"own_teams", viewer.accounts_error ? Json() : Json(viewer.teams)},
                {"leads", viewer.leads},
                {"colours", page_.colours},
                {"last_change", page_.last_change},
                {"last_sync", sync::last_sync(policy_.database).changed_seconds},
                {"node_access", spelling(policy_.node_access)},
                {"server_offset", wall_clock(now_).tm_gmtoff},
                {"new_team_revision", revisions.of("")},
                {"teams", teams(revisions)},
                {"nodes", nodes()},
                {"reservations", reservations()},
                {"drains", drains()},
                {"slurm_reservations", slurm_reservations()}};
    }

private:
    Json teams(const write::Revisions& revisions) const {
        constexpr std::size_t most_members = 50;
        Json::array_t rows;
        for (const auto& [name, row] : page_.teams) {
            const Team& team = row.settings;
            Names members = row.members.value_or(team.users);
            members.resize(std::min(members.size(), most_members));
            rows.push_back(
                {{"name", name},
                 {"revision", data_.has_details_of(name) ? revisions.of(name) : ""},
                 {"nodes", row.nodes.str()},
                 {"node_count", row.nodes.size()},
                 {"gpus", row.gpus},
                 {"gpus_used", row.gpu_use ? Json(row.gpu_use->team) : Json()},
                 {"gpus_used_by_others", row.gpu_use.value_or(Shares{}).others},
                 {"waiting", or_null(row.waiting)},
                 {"accounts", team.accounts},
                 {"groups", team.groups},
                 {"users", team.users},
                 {"members", members},
                 {"member_count", row.members ? Json(row.members->size()) : Json()},
                 {"members_hidden", row.hides_members},
                 {"leads", team.leads},
                 {"overflow", team.overflows(policy_)},
                 {"own_qos", team.own_qos_under(policy_)},
                 {"own_qos_setting", team.own_qos == "" ? "none" : team.own_qos.value_or("")},
                 {"node_access", team.node_access ? spelling(*team.node_access) : "default"},
                 {"has_settings", state_.teams.contains(name)},
                 {"manifest", team.source}});
        }
        return rows;
    }

    /// An array, not an object: with 10,000 nodes the keys would be most of the document.
    Json node_row(const Node& node, bool is_seen) const {
        Names types;
        for (const auto& entry : node.traits.gpus) types.push_back(gpu_type_name(entry.first));
        const auto bar = data_.bar_to_reserving(node.name);
        const access::Availability available =
            native_.availability(node, page_.polled_at != 0 ? page_.polled_at : now_);
        const auto if_seen = [&](int count) { return is_seen ? Json(count) : Json(); };
        return Json::array_t{node.name,
                             racks_.rack_of(node.name, node.traits.features).value_or(""),
                             join(types, ", "),
                             total(node.traits.gpus),
                             if_seen(node.gpus_used),
                             if_seen(available.gpus_free),
                             node.traits.cpus,
                             if_seen(node.cpus_used),
                             available.state,
                             node.reason,
                             data_.holder(node.name),
                             !bar                        ? ""
                             : bar == Bar::always_shared ? "always shared"
                                                         : "retired",
                             node.is_broken,
                             is_seen ? borrowed_json(node.name) : Json()};
    }

    /// Null unless the viewer may know whose jobs are on this held node.
    Json borrowed_json(const std::string& node) const {
        const std::string holder = data_.holder(node);
        if (holder.empty() || (data_.viewer().hidden.jobs && !data_.viewer().knows(holder)))
            return {};
        Json::array_t parts;
        if (page_.borrowed.contains(node)) {
            for (const auto& [jobs, load] : page_.borrowed.at(node))
                parts.emplace_back(Json::array_t{jobs, load});
        }
        return parts;
    }

    /// A reserved node that Slurm does not show gets a row too. Without one, the editor would leave
    /// it out of the reservation when it saves.
    Json nodes() const {
        const auto live = data_.viewer().hidden.nodes ? nullptr : data_.nodes();
        Json::array_t rows;
        for (const auto& name : rows_) {
            if (const Node* node = live ? live->find(name) : nullptr) {
                rows.push_back(node_row(*node, true));
                continue;
            }
            Node unseen{name};
            unseen.state = !live ? "unknown" : live->names.contains(name) ? "hidden" : "removed";
            if (data_.inventory().contains(name)) unseen.traits = data_.inventory().at(name);
            rows.push_back(node_row(unseen, false));
        }
        return rows;
    }

    Json reservations() const {
        std::map<ReservationId, ByNode<Times>> held;
        for (const auto& [node, bookings] : state_.bookings) {
            for (const Booking& each : bookings)
                held[each.reservation][node].push_back(each.window);
        }
        Json::array_t items;
        for (const auto& [id, times] : held) {
            const Reservation& each = state_.reservations.at(id);
            items.push_back(
                {{"id", id},
                 {"team", each.team},
                 {"kind", spelling(each.kind)},
                 {"lender", each.kind == HoldingKind::loan ? each.origin.taken_from : ""},
                 {"stands_in_for", each.origin.stands_in_for},
                 {"repeat", repeat_name(each.origin.repeat())},
                 {"lend", each.lend},
                 {"drain", each.flags.drains()},
                 {"requeue", each.flags.requeue},
                 {"replace_down", each.flags.replace_down},
                 {"keep_idle", each.flags.keep_idle},
                 {"extra", each.flags.extra},
                 {"max_time", each.flags.max_time != forever ? Json(each.flags.max_time) : Json()},
                 {"reason", each.reason},
                 {"manifest", each.source},
                 {"revision", page_.revisions.contains(id) ? page_.revisions.at(id) : ""},
                 {"host_list", keys_of(times).str()},
                 {"parts", parts(times)}});
        }
        return items;
    }

    Json drains() const {
        if (!page_.partitions || policy_.mode != Mode::enforce) return Json::array();
        std::map<std::string, ByNode<Times>> by_team;
        // Working out the drains of a long series takes a while, and a node mostly has the same
        // bookings as the one before it. So the last result is used again.
        const std::vector<Booking>* last_bookings = nullptr;
        Time last_ahead = 0;
        std::map<std::string, Times> windows;
        for (const auto& [node, bookings] : state_.bookings) {
            if (bookings.back().window.start <= now_ || policy_.always_shared.contains(node))
                continue;
            const Time ahead = upkeep::drain_time(policy_, *page_.partitions, node);
            if (last_bookings == nullptr || *last_bookings != bookings || last_ahead != ahead)
                windows = upkeep::drain_windows(bookings, ahead, now_);
            last_bookings = &bookings;
            last_ahead = ahead;
            for (const auto& [team, times] : windows) by_team[team][node] = times;
        }
        Json::array_t items;
        for (const auto& [team, times] : by_team)
            items.push_back({{"team", team}, {"parts", parts(times)}});
        return items;
    }

    Json slurm_reservations() const {
        constexpr std::size_t most_occurrences = 370;
        Json::array_t items;
        for (const NativeReservation& each : native_.all()) {
            Times times;
            auto next = access::first_occurrence(each, {now_});
            while (next && times.size() < most_occurrences) {
                times.push_back(next->window);
                next = access::first_occurrence({.window = next->window, .flags = each.flags},
                                                {next->window.end});
            }
            if (times.empty()) continue;
            items.push_back({{"name", each.name},
                             {"maintenance", has_flag(each, "MAINT")},
                             {"whole_nodes", each.whole_nodes},
                             {"repeats_further", next.has_value()},
                             {"parts", Json::array({part(each.nodes & rows_, times)})}});
        }
        return items;
    }

    /// Some nodes with their times. The nodes are given as ranges of `rows_`, each by its first
    /// index and one past its last, so that the page needs no parser of host lists.
    Json part(const NodeSet& nodes, const Times& times) const {
        std::vector<std::pair<std::ptrdiff_t, std::ptrdiff_t>> runs;
        auto next = rows_.begin();
        for (const auto& node : nodes) {
            if (*next != node) next = std::lower_bound(next, rows_.end(), node, NodeOrder{});
            const auto row = next++ - rows_.begin();
            if (runs.empty() || runs.back().second != row) runs.emplace_back(row, row);
            ++runs.back().second;
        }

        return {{"host_list", nodes.str()}, {"rows", runs}, {"times", times_json(times)}};
    }

    /// One for each set of nodes that have the same times.
    Json parts(const ByNode<Times>& times) const {
        std::map<Times, Names> alike;
        for (const auto& [node, windows] : times) {
            if (rows_.contains(node)) alike[windows].push_back(node);
        }
        Json::array_t items;
        for (auto& [windows, nodes] : alike)
            items.push_back(part(NodeSet(std::move(nodes)), windows));
        return items;
    }

    const visible::Data& data_;
    const PageData& page_;
    const Policy& policy_;
    const Time now_;
    const State state_;
    const NodeSet rows_;  ///< the nodes, in the order in which the page gets them
    const access::SiteReservations native_;
    const config::RackPattern racks_{policy_.rack_pattern};
};

}  // namespace

Json overview(const visible::Data& data, const PageData& page) {
    return Overview(data, page).document();
}

}  // namespace reserve::web
