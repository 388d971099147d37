#include "lists/reservation_list.hpp"

#include <fmt/format.h>

#include "base/choice.hpp"
#include "history/change_text.hpp"
#include "output/json.hpp"

namespace reserve::lists {

using output::Json;

namespace {

/// A line for each reservation as it was asked for: whole beneath its loans, and with the start
/// that it was made with, whenever its nodes came to it or came back.
std::vector<FoldedGroup> lines_as_asked(State state, Time now) {
    ByNode<std::vector<Booking>> whole;
    for (const auto& node : state.booked_nodes()) {
        whole[node] = state.bookings_as_asked(node);
        std::erase_if(whole[node], [&](const Booking& each) { return each.window.end <= now; });
    }
    state.bookings = std::move(whole);
    auto lines = fold_bookings(state, now, Grouping::by_reservation);
    for (FoldedGroup& line : lines) {
        const auto home = state.reservations.find(line.terms.reservation);
        Time& start = line.terms.window.start;
        if (home == state.reservations.end() || start > now) continue;
        const auto occurrence = line.origin.series ? line.origin.series->after(now) : Window{};
        start = std::max(home->second.window.start, occurrence ? occurrence->start : start);
    }
    return lines;
}

}  // namespace

ReservationList::ReservationList(const visible::Data& data, const Filter& filter)
    : data_(data), now_(data.now()) {
    State state = data.state();
    reservations_ = state.reservations;
    broken_ = data.broken_nodes();
    lines_ = lines_as_asked(std::move(state), now_);
    std::ranges::copy_if(lines_, std::back_inserter(loans_), [](const FoldedGroup& each) {
        return each.terms.kind == HoldingKind::loan;
    });
    std::erase_if(lines_, [&](const FoldedGroup& each) {
        return (!filter.team.empty() && each.terms.team != filter.team) ||
               (filter.ends_by && each.last.end > *filter.ends_by);
    });
}

NodeSet ReservationList::broken_in(const FoldedGroup& line) const {
    Names names = line.nodes.names();
    std::erase_if(names, [&](const auto& node) { return !broken_ || !broken_->contains(node); });
    return NodeSet(std::move(names));
}

std::vector<BookingGroup> ReservationList::loans_out_of(const FoldedGroup& line) const {
    std::vector<BookingGroup> found;
    for (const FoldedGroup& loan : loans_) {
        if (!loan.terms.lies_on(line.terms)) continue;
        const Reservation& lender = reservations_.at(line.terms.reservation);
        const auto next = Schedule{line.terms.window | line.last, lender.origin.series}.after(
            std::max(loan.terms.window.start, now_));
        NodeSet nodes = loan.nodes & line.nodes;
        if (next && next->overlaps(loan.terms.window) && !nodes.empty())
            found.push_back({loan.terms, std::move(nodes)});
    }
    return found;
}

std::string ReservationList::notes_on(const FoldedGroup& line) const {
    Names notes = history::describe_extras(line);
    Names lent;
    for (const auto& [loan, nodes] : loans_out_of(line)) {
        lent.push_back(
            fmt::format("{} lent to {}{}", nodes.brief(), loan.team, describe(loan.window, now_)));
    }
    if (!lent.empty()) notes.push_back(first_few(lent));
    if (broken_ && !broken_in(line).empty())
        notes.insert(notes.begin(), access::describe_broken(*broken_, line.nodes));
    return join(notes, "; ");
}

output::Table ReservationList::table(bool for_scripts) const {
    output::Table table{{"TEAM", "NODES", "GPUS", "START", "END", "LEND", "REASON", "ID", "NOTES"}};
    for (const FoldedGroup& line : lines_) {
        const Booking& terms = line.terms;
        auto& row = table.rows.emplace_back(
            Names{terms.team, line.nodes.str(),
                  describe(history::gpus_of(line.nodes, data_.inventory()))});
        if (data_.is_from_database()) {
            row.insert(
                row.end(),
                {format_local(terms.window.start),
                 terms.window.end == forever ? "" : format_local(terms.window.end),
                 terms.lend ? "yes" : "no", data_.has_details_of(terms.team) ? terms.reason : "?",
                 std::to_string(terms.reservation)});
        }
        row.resize(table.header.size() - 1, "?");
        row.push_back(notes_on(line));
    }
    if (for_scripts) return table;
    const bool has_notes =
        std::ranges::any_of(table.rows, [](const Names& row) { return !row.back().empty(); });
    const auto arrange = [&](Names& row) {
        std::swap(row.at(row.size() - 2), row.at(row.size() - 3));
        if (!has_notes) row.pop_back();
    };
    arrange(table.header);
    std::ranges::for_each(table.rows, arrange);
    return table;
}

Json ReservationList::json() const {
    const Policy& policy = data_.policy();
    const bool whole = data_.is_from_database();
    const auto of_policy = [&](const Json& value) { return data_.knows_policy() ? value : Json(); };
    const auto stored = [&](const Json& value) { return whole ? value : Json(); };
    Json::array_t rows;
    for (const FoldedGroup& line : lines_) {
        const Booking& terms = line.terms;
        const Origin& origin = line.origin;
        Json::array_t lent;
        for (const auto& [loan, nodes] : loans_out_of(line)) {
            lent.push_back({{"id", loan.reservation},
                            {"team", loan.team},
                            {"nodes", nodes.str()},
                            {"start", output::time_or_null(loan.window.start)},
                            {"end", output::time_or_null(loan.window.end)},
                            {"active", loan.window.contains(now_)}});
        }
        rows.push_back(
            {{"id", stored(terms.reservation)},
             {"team", terms.team},
             {"nodes", line.nodes.str()},
             {"start", output::time_or_null(terms.window.start)},
             {"end", output::time_or_null(terms.window.end)},
             {"reason", output::text_or_null(terms.reason)},
             {"lend", stored(terms.lend)},
             {"active", terms.window.contains(now_)},
             {"gpus", total(history::gpus_of(line.nodes, data_.inventory()))},
             {"kind", stored(spelling(terms.kind))},
             {"lender",
              terms.kind == HoldingKind::loan ? output::text_or_null(origin.taken_from) : Json()},
             {"stands_in_for", output::text_or_null(origin.stands_in_for)},
             {"repeat", origin.series ? Json(repeat_name(origin.repeat())) : Json()},
             {"times", stored(line.times)},
             {"last_end", output::time_or_null(line.last.end)},
             {"drain", stored(terms.flags.drains())},
             {"running", stored(terms.flags.requeue ? "requeue" : "leave")},
             {"replace_down", stored(terms.flags.replace_down)},
             {"out_of_service", broken_ ? Json(broken_in(line).names()) : Json()},
             {"reason_known", data_.has_details_of(terms.team)},
             {"zone", origin.series ? Json(origin.series->zone.name()) : Json()},
             {"lent", stored(lent)},
             {"keep_idle", stored(terms.flags.keep_idle)},
             {"extra", stored(terms.flags.extra)},
             {"max_time",
              stored(terms.flags.max_time != forever ? Json(terms.flags.max_time) : Json())}});
    }
    return {{"default_policy", of_policy(spelling(policy.default_policy))},
            {"mode", of_policy(spelling(policy.mode))},
            {"always_shared", output::text_or_null(policy.always_shared.str())},
            {"source", whole ? "database" : "features"},
            {"other_teams_hidden", data_.viewer().hidden.reservations},
            {"reservations", std::move(rows)}};
}

std::optional<std::string> ReservationList::caveat() const {
    if (broken_ || data_.viewer().hidden.nodes) return std::nullopt;
    return "cannot tell which nodes are out of service: slurmctld does not say";
}

Names ReservationList::footer() const {
    const Policy& policy = data_.policy();
    if (!data_.knows_policy()) return {"", "Unreserved nodes: the policy is unknown from here."};
    Names lines{
        "", policy.default_policy == DefaultPolicy::shared
                ? "Unreserved nodes: shared by the teams that hold none (default_policy: shared)."
                : "Unreserved nodes: blocked; teams that hold none are refused (default_policy: "
                  "deny)."};
    if (!policy.always_shared.empty()) {
        lines.push_back("Always shared: " + policy.always_shared.brief() + ".");
    }
    NodeSet idle;
    for (const FoldedGroup& line : lines_) idle = idle | (line.nodes & policy.always_shared);
    if (!idle.empty()) {
        lines.push_back(
            fmt::format("So nobody holds {}, though it is listed above.", idle.brief()));
    }
    if (policy.mode != Mode::enforce) {
        lines.push_back(fmt::format("None of this is enforced (mode: {}).", spelling(policy.mode)));
    }
    if (data_.viewer().hidden.nodes)
        lines.emplace_back("PrivateData hides which nodes are out of service.");
    const auto is_others = [&](const FoldedGroup& line) {
        return !data_.viewer().knows(line.terms.team);
    };
    if (data_.viewer().hidden.reservations) {
        lines.emplace_back("PrivateData hides other teams' reservations.");
    } else if (std::ranges::any_of(lines_, is_others)) {
        lines.emplace_back("Only a team's members see its reasons.");
    }
    return lines;
}

}  // namespace reserve::lists
