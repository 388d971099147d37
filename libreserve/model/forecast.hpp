#pragma once

#include "base/text.hpp"

namespace reserve::inline model {

/// What `mode: enforce` would do with a job that is submitted under `mode: audit`.
struct Forecast {
    /// From the worst to the least.
    enum class Kind {
        reject,
        unsure,  ///< it would lose nodes, and asks for something that we cannot judge
        wait,    ///< in the queue, for nodes that it may not use yet
        keep,    ///< to some of the nodes that it could have, or from sharing them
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
