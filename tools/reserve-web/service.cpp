#include "service.hpp"

#include "config/paths.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "sync/last_sync.hpp"

namespace reserve::web {
namespace {

config::Directory with_groups_from(config::UserCache& users) {
    return {.groups_of = [&users](const config::UnixUser& user) {
        const Budget::Pause shared_work;
        return users.get(user.uid, true).groups.value_or(Names{});
    }};
}

}  // namespace

Reading::Reading(Service& service)
    : stored(service.views.stored()),
      cluster_(libslurm::connect_to_slurm()),
      site(*cluster_, service.slurm, stored->policy, config::slurm_conf_path(),
           {.users = with_groups_from(service.users)}) {
    service.slurm.note_last_sync(sync::last_sync(stored->policy.database));
}

}  // namespace reserve::web
