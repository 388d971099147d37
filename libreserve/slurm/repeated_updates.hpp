#pragma once

#include <cerrno>
#include <string_view>

/// Every five seconds, older releases send the new jobs to slurmdbd for their database index. An
/// update of such a job that arrives meanwhile sleeps in slurmctld for a whole second, although
/// slurmdbd mostly answers in a twentieth of that. The watcher could start no job in that second.
///
/// So an update that seems to sleep is sent again. Every copy has the same id, and the plugin lets
/// only the first through. Otherwise the sleeper could put a boost back after it had ended.
///
/// While slurmdbd hangs, the jobs that were sent last are stuck without an index. If slurmctld
/// stops before it has the answer, it never asks again, and they stay so until they start.
namespace reserve::slurm {

/// In the SPANK environment of an update, before the id: a number that grows with time.
constexpr std::string_view update_id_note = "SPANK_RESERVE_UPDATE=";
/// The plugin's answer to a later copy, which slurmctld logs as "Operation already in progress".
constexpr int update_is_repeated = EALREADY;

}  // namespace reserve::slurm
