#include "service.hpp"

#include "config/paths.hpp"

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
      cluster_(service.slurm.cluster(stored->policy.database)),
      site(*cluster_, stored->policy, config::slurm_conf_path(),
           {.users = with_groups_from(service.users)}) {}

}  // namespace reserve::web
