#pragma once

#include <variant>

#include "model/change_set.hpp"
#include "site/name_checks.hpp"

namespace reserve::edits {

/// Reversing one change. It is judged piece by piece, so that later changes to other pieces stay.

/// A team's settings; or a node's bookings, weight, retirement or one of its features.
struct Piece {
    enum class Kind { team, bookings, weight, retired, feature };
    Kind kind;
    std::string name, feature;

    auto operator<=>(const Piece&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// A change, without what has ended since.
class PastChange {
public:
    PastChange(ChangeSet change, Time now);

    /// Whether all that it changed has ended since.
    bool is_over() const { return change_.empty(); }
    bool is_inverse_of(const PastChange& other) const;
    /// Whether this change has altered `piece` where `earlier` needs it as it left it.
    bool stands_on(const PastChange& earlier, const Piece& piece) const;

    /// All or nothing: returns a piece that is in the way, if there is one. Does nothing if every
    /// piece is back already. Throws bad_input if a node can no longer be reserved.
    std::optional<Piece> reverse(State& state, const NameChecks& checks) const;

private:
    using Value =
        std::variant<std::optional<Team>, std::vector<Booking>, std::optional<std::uint32_t>, bool>;
    struct Alteration {
        Value before, after;
    };

    Value value_in(const State& state, const Piece& piece) const;
    static void set_value(State& state, const Piece& piece, const Value& value);
    /// Of a node's bookings, only those at the times that this change is about.
    Value within_reach(const Piece& piece, Value value) const;
    /// Whether a reservation that it made or altered now has other nodes or times, as after a
    /// `replace`. Its old nodes are then free again, but the change is by no means undone.
    bool has_moved(const State& state) const;

    ChangeSet change_;
    Time now_;
    std::map<Piece, Alteration> pieces_;
};

}  // namespace reserve::edits
