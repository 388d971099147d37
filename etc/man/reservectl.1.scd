reservectl(1)

# NAME

reservectl - give teams their own Slurm nodes

# SYNOPSIS

*reservectl* _COMMAND_ [_OPTIONS_]

# DESCRIPTION

Once a team holds nodes, its jobs run only there, and nobody else's do. Teams that hold none share
the unreserved nodes, or are refused. Users run *sbatch*(1) unchanged.

A write is all or nothing, is recorded in the history, and is in
force by the time that the command returns 0. Repeating it changes nothing, unless it counts from
the present end or time, as *--end +1-0* does.

Root and SlurmUser may do everything. Anyone may run *nodes*, *list*, *why* and *team list*. With *server*
in *reserve.yaml*(5), a team's members also see its reasons, *history*, *events* and *report*, from any
machine with MUNGE. Its leads, who are the coordinators of its accounts or are named with
*team set --leads*, may *loan* and *release* its nodes, *update* to an earlier end or other lending,
call off a loan that has not begun, *undo* their own release, and try *reserve --dry-run*.

A write warns when it leaves a team with no node in a partition that it could use. To keep such a
partition open to every team, list it under *overflow_partitions* in *reserve.yaml*(5).

Reservations that the site makes with *scontrol*(1) keep jobs off their nodes, whoever holds them.
*nodes* shows them, *reserve --count* avoids them, *why* names the one that a job waits for, and
writes and *check* say where they cover held nodes.

Keep *sync --watch* running, and the SchedulerParameters that *setup* prints. A job that fits idle
nodes of its team then starts at once, whatever other teams have queued. Where Slurm would not get
to it, the watcher gives it a negative nice value for a moment.

Host lists are Slurm's. Times are Slurm's (2027-01-15T08:00, now+2days), or ISO 8601 with an offset.

# COMMANDS

; commands
# EXIT STATUS

*0*
	Done, or already so.

*1*
	Failed; nothing changed.

*2*
	Bad usage or input; nothing changed.

*3*
	Conflict with another team; nothing changed.

*4*
	Not permitted.

*5*
	Saved, but Slurm is not yet in step; *sync* will finish it.

*6*
	*check* found a problem.

*7*
	The server's answer to a write was lost; *history* tells whether it was saved.

# ENVIRONMENT

*SLURM_CONF*
	Slurm's configuration.

*RESERVE_CONF*
	The policy file, if it is not reserve.yaml beside slurm.conf.

*NO_COLOR*
	Turns colour off on a terminal too.

# FILES

_DATABASE_-audit.log
	The jobs that were submitted under mode: audit, which *audit* sums up.

_DATABASE_-boosts
	The nice values that the watcher has set, so that they can be undone after a crash.

_DATABASE_-notices
	A socket, through which the plugins tell the watcher which jobs have changed.

_DATABASE_-watch, -sync, -exclude, -gate, -owners
	Locks, and a note of who has queued jobs. They need no backup.

# SEE ALSO

*reserve.yaml*(5), *job_submit_reserve*(8), *prep_reserve*(8), *reserve-gate*(8),
*spank_reserve*(8), *reserve-web*(8)
