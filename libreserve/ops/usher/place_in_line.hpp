#pragma once

#include "ops/usher/turns.hpp"

namespace reserve {

/// For a job that seems to fit the nodes that it may use.
std::string explain_unfit();

/// For `why`: what a job that has room waits behind. It reads the queue once, when first asked.
class PlaceInLine {
public:
    PlaceInLine(Site& site, QueueReviewer& rules) : site_(site), rules_(rules) {}

    /// Sentences about the job and those nodes; nothing if the queue does not explain it.
    std::optional<std::string> explain(const Job& job, const NodeSet& with_room);

    /// See erased_limit. Only one who can read the usher's notes learns it.
    std::optional<std::string> erased_reason(const Job& job);

private:
    const UsherNotes& notes();
    std::string explain_due(const Turn& turn);

    Site& site_;
    QueueReviewer& rules_;
    std::optional<UsherNotes> notes_;
    std::optional<Turns> turns_;
};

}  // namespace reserve
