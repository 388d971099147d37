reserve.yaml(5)

# NAME

reserve.yaml - the site's policy for reservectl

# DESCRIPTION

The file is found through *RESERVE_CONF*, else beside the slurm.conf in use. Every key is optional,
and a missing file means the defaults. An edit needs no restart: new jobs see it at once, and queued
ones at the next *reservectl sync*. An unknown key or a bad value is an error, and slurmctld then
keeps the last good policy. Teams and reservations are in the database, not here.

# KEYS

The default comes first.

*version:* 1

*database:* /var/lib/reservectl/reserve.db
	An absolute path that every slurmctld can reach.

*mode:* enforce | audit | off
	audit only logs what would happen. off, and a sync, take everything of ours out of Slurm.

*default_policy:* shared | deny
	Whether jobs of teams that hold no nodes get the unreserved ones, or are rejected.

*teams_from:* auto | account | group
	auto means account where accounting is on.

*on_error:* auto | allow | reject
	For when no reservations have been readable since slurmctld started. reject also makes queued jobs
	wait at the gate. auto rejects under deny.

*always_shared:* _HOSTLIST_
	Nodes that cannot be reserved, and are open to every admitted job.

*overflow_partitions:* []
	Every team may use the unreserved nodes of these partitions too.

*exempt:* {users: [root], partitions: [], reservations: []}
	Jobs that the rules leave alone.

*scavenge:* {partitions: [], qos: []}
	Jobs that Slurm can preempt, and that may therefore borrow lent nodes.

*node_access:* shared | single_user | single_job
	Who may share a node, unless a team has its own setting.

*weights:* keep | cpu_first
	cpu_first makes Slurm fill nodes without GPUs first.

*auto_features:* false | true
	Adds features such as rack-0, 8CPUs and h100.

*rack_pattern:* _REGEX_
	Its first group is the rack in a node's name.

*steering:* node_list | reservation
	Whether jobs are kept in place by their excluded nodes or by Slurm's reservations.

# SEE ALSO

*reservectl*(1), *slurm.conf*(5)
