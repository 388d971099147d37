#pragma once

#include <unistd.h>

#include "site/site.hpp"

namespace reserve::write {

/// Who asks. A front end only finds out who that is.
struct Actor {
    std::string user;               ///< for the history
    std::string via;                ///< "sudo", "munge", "web" or "watcher"; else empty
    std::optional<uid_t> uid;       ///< whom the kernel or MUNGE vouches for
    bool administers_page = false;  ///< by a token or group that the site gave reserve-web
    bool named_by_proxy = false;    ///< which vouches for `user`, but makes nobody root
};

inline Actor watcher_as_actor(Site& site) {
    return {site.name_of(geteuid()), "watcher", geteuid()};
}

inline bool is_administrator(Site& site, const Actor& actor) {
    return actor.administers_page || (actor.uid && reserve::is_administrator(*actor.uid, [&] {
                                          return site.slurm_user().uid;
                                      }));
}

/// For an actor who is no administrator.
inline Viewer limited_viewer(Site& site, const Actor& actor, const State& state) {
    const config::Directory& users = site.machine().users;
    return Viewer::of(site, actor.user,
                      actor.uid              ? users.by_uid(*actor.uid)
                      : actor.named_by_proxy ? users.by_name(actor.user)
                                             : std::nullopt,
                      state);
}

}  // namespace reserve::write
