#include "edits/reversal.hpp"

#include <set>

#include "base/error.hpp"
#include "model/loans.hpp"
#include "rules/holders.hpp"

namespace reserve::edits {

namespace {

std::set<Piece> pieces_in(const State& half) {
    using enum Piece::Kind;
    std::set<Piece> pieces;
    for (const auto& entry : half.teams) pieces.insert({team, entry.first});
    for (const auto& entry : half.bookings) pieces.insert({bookings, entry.first});
    for (const auto& [node, setting] : half.settings) {
        pieces.insert({{weight, node}, {retired, node}});
        for (const auto& name : setting.features) pieces.insert({feature, node, name});
    }
    return pieces;
}

/// A team that the reversal would leave with nodes but no members, or under two spellings.
std::optional<std::string> broken_team(const State& before, const State& after,
                                       const NameChecks& checks) {
    const Names known = before.team_names();
    std::set<std::string> spellings;
    for (const auto& name : after.team_names()) {
        if (!spellings.insert(lower(name)).second) return name;
        if (after.teams.contains(name)) continue;
        if (std::ranges::binary_search(known, name) && !before.teams.contains(name)) continue;
        try {
            checks.plain_team(name);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::bad_input) throw;
            return name;
        }
    }
    return std::nullopt;
}

}  // namespace

PastChange::PastChange(ChangeSet change, Time now) : change_(std::move(change)), now_(now) {
    change_.removed.drop_expired_rows(now);
    change_.added.drop_expired_rows(now);
    for (const State* half : {&change_.removed, &change_.added}) {
        for (const Piece& piece : pieces_in(*half)) {
            Alteration alteration{value_in(change_.removed, piece), value_in(change_.added, piece)};
            if (alteration.before != alteration.after)
                pieces_.emplace(piece, std::move(alteration));
        }
    }
}

PastChange::Value PastChange::value_in(const State& state, const Piece& piece) const {
    switch (piece.kind) {
        case Piece::Kind::team:
            return state.teams.contains(piece.name) ? std::optional(state.team(piece.name))
                                                    : std::nullopt;
        case Piece::Kind::bookings: {
            // A lender's booking gets its first start back once the loan has ended.
            auto bookings = state.bookings_of(piece.name);
            for (Booking& each : bookings) each.window = each.window.from(now_);
            return bookings;
        }
        case Piece::Kind::weight: return state.setting(piece.name).weight;
        case Piece::Kind::retired: return state.setting(piece.name).retired;
        case Piece::Kind::feature: break;
    }
    return contains(state.setting(piece.name).features, piece.feature);
}

void PastChange::set_value(State& state, const Piece& piece, const Value& value) {
    NodeSetting setting = state.setting(piece.name);
    switch (piece.kind) {
        case Piece::Kind::team:
            state.teams.erase(piece.name);
            if (const auto& team = std::get<std::optional<Team>>(value))
                state.teams[piece.name] = *team;
            return;
        case Piece::Kind::bookings: return;  // rebook puts those of all nodes back together
        case Piece::Kind::weight:
            setting.weight = std::get<std::optional<std::uint32_t>>(value);
            break;
        case Piece::Kind::retired: setting.retired = std::get<bool>(value); break;
        case Piece::Kind::feature:
            std::erase(setting.features, piece.feature);
            if (std::get<bool>(value))
                setting.features = sorted_unique(followed_by(setting.features, {piece.feature}));
    }
    state.set_setting(piece.name, std::move(setting));
}

PastChange::Value PastChange::within_reach(const Piece& piece, Value value) const {
    if (piece.kind != Piece::Kind::bookings) return value;
    std::erase_if(std::get<std::vector<Booking>>(value), [&](const Booking& held) {
        const auto meets = [&](const Booking& each) { return each.window.overlaps(held.window); };
        return std::ranges::none_of(change_.removed.bookings_of(piece.name), meets) &&
               std::ranges::none_of(change_.added.bookings_of(piece.name), meets);
    });
    return value;
}

bool PastChange::is_inverse_of(const PastChange& other) const {
    return std::ranges::equal(pieces_, other.pieces_, [](const auto& a, const auto& b) {
        return a.first == b.first && a.second.before == b.second.after &&
               a.second.after == b.second.before;
    });
}

bool PastChange::stands_on(const PastChange& earlier, const Piece& piece) const {
    if (piece.kind == Piece::Kind::team) {
        // A team that an undo would remove or bring back is also needed by its bookings.
        const bool as_a_whole = !earlier.change_.removed.teams.contains(piece.name) ||
                                !earlier.change_.added.teams.contains(piece.name);
        const auto is_team = [&](const std::string& name) {
            return equal_ignoring_case(name, piece.name);
        };
        return pieces_.contains(piece) ||
               (as_a_whole && std::ranges::any_of(change_.added.team_names(), is_team));
    }
    const auto own = pieces_.find(piece);
    return own != pieces_.end() && earlier.within_reach(piece, own->second.before) !=
                                       earlier.within_reach(piece, own->second.after);
}

bool PastChange::has_moved(const State& state) const {
    return std::ranges::any_of(change_.added.reservations, [&](const auto& entry) {
        const auto present = state.reservations.find(entry.first);
        if (present == state.reservations.end()) return false;
        NodeTimes rest = present->second.times(now_);
        for (const State* half : {&change_.removed, &change_.added}) {
            if (!half->reservations.contains(entry.first)) continue;
            for (const auto& [node, windows] : half->reservations.at(entry.first).times(now_)) {
                for (const Window& each : windows) subtract(rest[node], each);
            }
        }
        return !union_of(rest).empty();
    });
}

std::optional<Piece> PastChange::reverse(State& state, const NameChecks& checks) const {
    std::optional<Piece> back_already;
    bool any_to_reverse = false;
    for (const auto& [piece, alteration] : pieces_) {
        const Value present = within_reach(piece, value_in(state, piece));
        if (present == alteration.after) {
            any_to_reverse = true;
        } else if (present == alteration.before) {
            back_already = back_already.value_or(piece);
        } else {
            return piece;
        }
    }
    if (!any_to_reverse) return has_moved(state) ? back_already : std::nullopt;
    if (back_already) return back_already;

    State result = state;
    for (const auto& [piece, alteration] : pieces_) set_value(result, piece, alteration.before);
    rebook(result, change_.inverse(), now_);
    make_lenders_whole(result, change_.booked_nodes(), now_);

    if (const auto team = broken_team(state, result, checks))
        return Piece{Piece::Kind::team, *team};
    const NodeSet returning = result.booked_nodes() - state.booked_nodes();
    for (const auto& node : returning) {
        if (bar_to_reserving(checks.policy, result, node) == Bar::retired)
            return Piece{Piece::Kind::retired, node};
    }
    checks.check_new_nodes(result, returning);
    state = std::move(result);
    return std::nullopt;
}

}  // namespace reserve::edits
