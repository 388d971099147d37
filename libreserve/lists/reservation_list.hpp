#pragma once

#include "model/series.hpp"
#include "visible/data.hpp"

namespace reserve::lists {

/// What `list` shows.
class ReservationList {
public:
    struct Filter {
        std::string team;             ///< empty for all
        std::optional<Time> ends_by;  ///< a series counts by its last occurrence
    };

    ReservationList(const visible::Data& data, const Filter& filter);

    /// For people the id comes before the reason, which may be long. Scripts have the order that
    /// the manual gives.
    output::Table table(bool for_scripts) const;
    output::Json json() const;

    /// The policy, in sentences.
    Names footer() const;
    /// A warning, if it is unknown which nodes are out of service.
    std::optional<std::string> caveat() const;

private:
    NodeSet broken_in(const FoldedGroup& line) const;
    std::vector<BookingGroup> loans_out_of(const FoldedGroup& line) const;
    std::string notes_on(const FoldedGroup& line) const;

    const visible::Data& data_;
    Time now_;
    Reservations reservations_;
    std::optional<access::BrokenNodes> broken_;
    std::vector<FoldedGroup> lines_, loans_;
};

}  // namespace reserve::lists
