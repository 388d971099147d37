#pragma once

#include "model/reservation_edits.hpp"

namespace reserve::inline model {

/// New times for each occurrence of a series that is to come.
class Retiming {
public:
    /// As in `reserve`, the start and the end are those of the first occurrence. Nothing if they
    /// only put the series off or end it earlier: a date alone does, and so does an end that lies
    /// beyond the next occurrence. Throws bad_input.
    static std::optional<Retiming> asked_by(const TermChanges& changes, const Reservation& series,
                                            Time now);

    const Series& rule() const { return new_rule_; }
    bool changes_nothing() const { return is_as_before_; }
    /// The occurrences of a node that had these, which are sorted and all to come. A day on which
    /// the series did not have the node stays so.
    std::vector<Window> in_place_of(const std::vector<Window>& old_times, Time now) const;

private:
    Retiming(const Series& rule, LocalTime next_day)
        : old_rule_(rule), new_rule_(rule), next_day_(next_day) {}

    Series old_rule_, new_rule_;
    LocalTime next_day_;  ///< of the first old occurrence that is to come
    Time later_by_ = 0;   ///< whole days, for a weekly series that goes to another day
    bool is_as_before_ = false;
};

/// Whether the two have their occurrences at the same times of the week.
bool have_same_hours(const Series& one, const Series& other);

}  // namespace reserve::inline model
