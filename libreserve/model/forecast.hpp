#pragma once

#include "base/text.hpp"

namespace reserve::inline model {

/// What `mode: enforce` would do with a job that is submitted under `mode: audit`.
struct Forecast {
    /// What would happen to the job, from the most harmful to the least.
    enum class Kind {
        reject,
        unsure,  ///< it would lose nodes, and asks for something that we cannot judge
        wait,    ///< it would wait for nodes that its team has coming
        keep,    ///< it would be kept to fewer nodes, or from sharing them
        unchanged,
        unfit  ///< it fits no nodes of the cluster, whoever holds them
    };

    Kind kind = Kind::unchanged;
    std::string detail;  ///< the nodes for `keep`, else why
};

inline Names spellings(Forecast::Kind) {
    return {"reject", "unsure", "wait", "keep", "unchanged", "unfit"};
}

}  // namespace reserve::inline model
