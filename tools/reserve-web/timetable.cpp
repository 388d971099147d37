#include "timetable.hpp"

#include "base/choice.hpp"
#include "output/json.hpp"
#include "upkeep/barriers.hpp"
#include "write/revision.hpp"

namespace reserve::web {

using output::Json;

namespace {

using Times = std::vector<Window>;

/// In seconds, with null for no end.
Json times_json(const Times& times) {
    Json::array_t items;
    for (const auto& [start, end] : times)
        items.emplace_back(Json::array_t{start, end == forever ? Json() : Json(end)});
    return items;
}

class Timetable {
public:
    Timetable(const View& view, const Viewer& viewer, const NodeSet& rows)
        : view_(view),
          viewer_(viewer),
          rows_(rows),
          own_part_(viewer.hidden.reservations ? viewer.own_part_of(view.known.state) : State{}),
          state_(viewer.hidden.reservations ? own_part_ : view.known.state) {}

    Json reservations() const {
        std::map<ReservationId, ByNode<Times>> held;
        for (const auto& [node, bookings] : state_.bookings) {
            for (const Booking& each : bookings)
                held[each.reservation][node].push_back(each.window);
        }
        Json::array_t items;
        for (const auto& [id, times] : held) {
            if (!view_.known.state.reservations.contains(id))
                throw failure(
                    "the database is damaged: its bookings are not those of its reservations");
            const Reservation& each = view_.known.state.reservations.at(id);
            const bool is_known = viewer_.knows(each.team),
                       is_loan = each.kind == HoldingKind::loan;
            const bool is_party = is_known || (is_loan && viewer_.knows(each.origin.taken_from));
            items.push_back(
                {{"id", id},
                 {"team", each.team},
                 {"kind", spelling(each.kind)},
                 {"lender", is_loan ? each.origin.taken_from : ""},
                 {"stands_in_for", each.origin.stands_in_for},
                 {"repeat", repeat_name(each.origin.repeat())},
                 {"lend", each.lend},
                 {"drain", each.flags.drains()},
                 {"requeue", each.flags.requeue},
                 {"replace_down", each.flags.replace_down},
                 {"reason", is_known ? each.reason : ""},
                 {"manifest", is_known ? each.source : ""},
                 {"revision", is_party ? write::revision_of(each, view_.last_change) : ""},
                 {"host_list", keys_of(times).str()},
                 {"parts", parts(times)}});
        }
        return items;
    }

    Json drains() const {
        const Poll* seen = view_.slurm.last.get();
        if (seen == nullptr || view_.policy.mode != Mode::enforce) return Json::array();
        std::map<std::string, ByNode<Times>> by_team;
        // Neighbours mostly have the same bookings, and those of a long series take a while.
        const std::vector<Booking>* last_bookings = nullptr;
        Time last_ahead = 0;
        std::map<std::string, Times> windows;
        for (const auto& [node, bookings] : state_.bookings) {
            if (bookings.back().window.start <= view_.time ||
                view_.policy.always_shared.contains(node))
                continue;
            const Time ahead = upkeep::drain_time(view_.policy, *seen->partitions, node);
            if (last_bookings == nullptr || *last_bookings != bookings || last_ahead != ahead)
                windows = upkeep::drain_windows(bookings, ahead, view_.time);
            last_bookings = &bookings;
            last_ahead = ahead;
            for (const auto& [team, times] : windows) by_team[team][node] = times;
        }
        Json::array_t items;
        for (const auto& [team, times] : by_team)
            items.push_back({{"team", team}, {"parts", parts(times)}});
        return items;
    }

    Json slurms_own(const access::SiteReservations& native) const {
        constexpr std::size_t most_occurrences = 370;
        Json::array_t items;
        for (const NativeReservation& each : native.all()) {
            Times times;
            auto next = access::first_occurrence(each, {view_.time});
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

private:
    /// The nodes go as runs of rows, each its first and one past its last, so that the page needs
    /// no reader of host lists.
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

    const View& view_;
    const Viewer& viewer_;
    const NodeSet& rows_;
    const State own_part_;
    const State& state_;  ///< as much as the viewer sees
};

}  // namespace

Json timetable(const View& view, const Viewer& viewer, const access::SiteReservations& native,
               const NodeSet& rows) {
    const Timetable table(view, viewer, rows);
    return {{"reservations", table.reservations()},
            {"drains", table.drains()},
            {"slurm_reservations", table.slurms_own(native)}};
}

}  // namespace reserve::web
