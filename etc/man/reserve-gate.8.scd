reserve-gate(8)

# NAME

reserve-gate - stop a Slurm job that is about to start on another team's node

# SYNOPSIS

In slurm.conf:

```
PrologSlurmctld=/usr/sbin/reserve-gate
```

# DESCRIPTION

The last check before a job's script runs. A misplaced batch job is requeued and starts in the right
place; a misplaced srun or salloc is cancelled, with the reason. The gate confirms against live data
before it refuses.

*prep_reserve*(8) runs this program for the jobs that it cannot pass from memory, and is the better way
to enable it. As a prolog it runs for every job, and allows and logs one that it cannot check within
half of the prolog's timeout, or a minute. It does nothing as a prolog where slurmctld has that plugin.

slurmctld passes a prolog no environment. If slurm.conf is not in its usual place, or the site has a prolog
of its own, name a script instead that starts with:

```
SLURM_CONF=/path/to/slurm.conf /usr/sbin/reserve-gate || exit
```

# OPTIONS

*--help*, *--version*

# EXIT STATUS

As a prolog, 1 stops the job. Anything else, a failure of the gate included, gives 0.

# FILES

_DATABASE_
	Gets an event for each refusal, which the metrics count.

_DATABASE_-gate.log
	Refusals and doubts, which also go to syslog. At 4 MiB it is renamed to end in .old.

# SEE ALSO

*reservectl*(1), *job_submit_reserve*(8), *prep_reserve*(8), *slurm.conf*(5)
