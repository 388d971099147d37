reserve.yaml(5)

# NAME

reserve.yaml - the site's policy for reservectl

# DESCRIPTION

The file is found through *RESERVE_CONF*, else beside the slurm.conf in use. Every key is optional,
and a site that has never had the file gets the defaults. An edit needs no restart: new jobs see it
at once, and queued ones at the next *reservectl sync*. Teams and reservations are in the database,
not here.

An unknown key or a bad value is an error. While the file is broken, gone or has no keys, the last
good policy stays in force, across restarts too: slurmctld keeps a copy, _reserve.yaml.last-good_ in
*StateSaveLocation*. To go back to the defaults, write *version: 1*.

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

*overflow:* false | true
	Whether a team that holds nodes may use the unreserved ones too, unless it has its own setting.

*own_qos:* _NAME_
	The QOS of a job that names none and has only its team's nodes, unless the team has its own
	setting. *reservectl setup* prints the commands that make it.

*overflow_partitions:* []
	Every team may use the unreserved nodes of these partitions too.

*exempt:* {users: [root], partitions: [], reservations: []}
	Jobs that the rules leave alone.

*scavenge:* {partitions: [], qos: []}
	Jobs that Slurm can preempt, and that may therefore borrow lent nodes.

*short_jobs:* {max_time: 0}
	Jobs that end within max_time, such as "4:00:00", borrow lent nodes that no job of the holder waits for. 0 turns it off.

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

*drain_ahead:* auto | _DURATION_ | 0
	How long before nodes pass to another team only jobs that end in time start there. auto is the
	longest MaxTime of their partitions, at most 7 days, and 1 day for one with none.

*replace_after:* 5:00
	How long a node is out of service before it gets a stand-in, under --replace-down.

*stand_in_percent:* 25
	How much of the unreserved nodes stand-ins may take.

*notify:* {command: "", before: [7-0, 1-0], timeout: "0:30"}
	A program that gets each event's JSON on its standard input, with no shell; how long before its end
	a reservation makes an event; and when the program is killed.

*server:* http://_HOST_:_PORT_
	Where *reserve-web --munge* runs the commands of those who cannot open the database.

# SEE ALSO

*reservectl*(1), *slurm.conf*(5)
