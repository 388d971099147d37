#pragma once

#include <unistd.h>

#include "ops/site/site.hpp"

namespace reserve {

/// Who wants to write. A front end only finds out who that is.
struct Actor {
    std::string user;               ///< for the history
    std::string via;                ///< "sudo", "web" or "watcher"; else empty
    std::optional<uid_t> uid;       ///< whom the kernel vouches for
    bool administers_page = false;  ///< by a token or group that the site gave reserve-web
};

inline Actor watcher_as_actor(Site& site) {
    return {site.name_of(geteuid()), "watcher", geteuid()};
}

/// `slurm_user` is asked only about an actor with a uid.
inline bool may_write(const Actor& actor, const std::function<uid_t()>& slurm_user) {
    return actor.administers_page || (actor.uid && is_administrator(*actor.uid, slurm_user));
}

/// Throws not_permitted.
inline void authorise(Site& site, const Actor& actor) {
    if (!may_write(actor, [&] { return site.slurm_user().uid; })) throw site.not_an_administrator();
}

}  // namespace reserve
