"""The cluster that is churned, and its logs."""

import pathlib
import re
import subprocess
import time

import oracle

HOME = pathlib.Path("/run/lab/home")
DATABASE = "/var/lib/reservectl/reserve.db"
CLUSTER = pathlib.Path(__file__).parent / "../support/cluster.bash"
NODES = ["cpu1", "cpu2", "gpu1", "gpu2", "gpu3", "gpu4"]
TEAMS = ["vision", "speech", "guests"]

SCRIPT = f"""#!/bin/bash
task=${{SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}}_${{SLURM_ARRAY_TASK_ID:-0}}
echo "$task $SLURM_JOB_ID $EPOCHREALTIME $USER $SLURM_JOB_PARTITION $SLURM_JOB_NODELIST $1" >>{HOME}/starts
exec sleep $2
"""


def run(*command, user=None):
    prefix = ["setpriv", "--reuid", user, "--regid", oracle.GROUPS.get(user, [oracle.BLOCKING_TEAM])[0], "--init-groups",
              "env", f"USER={user}"] if user else []
    return subprocess.run([*prefix, *command], cwd=HOME, capture_output=True, text=True,
                          stdin=subprocess.DEVNULL, check=False)


def slurmd_logs():
    return "".join(log.read_text() for log in HOME.parent.glob("slurmd-*.log"))


def unconfirmed_launches(node_logs):
    """Jobs that a slurmd gave up on because slurmctld had gone before it could answer."""
    return set(re.findall(r"Could not confirm batch launch for job (\d+)", node_logs))


def tasks_whose_script_vanished(controller_log, node_logs):
    """slurmd takes a step that does not listen yet for a dead one, and deletes its script."""
    tasks = {job: task for task, job in re.findall(r"JobId=(\d+_\d+)\((\d+)\)", controller_log)}
    jobs = re.findall(r"\[(\d+)\.batch\] error: execve\(\): \S+/slurm_script: No such file", node_logs)
    return {tasks.get(job, f"{job}_0") for job in jobs}


def nodes_that_lost_their_gpus():
    """22.05 does not take back a GPU that it gave out just after a restart. These have lost all four."""
    listing = run("scontrol", "-do", "show", "nodes").stdout
    return set(re.findall(r"^NodeName=(\S+) .* CPUAlloc=0 .* GresUsed=gpu:\w+:4\b.* Version=22\.05\S* .* State=IDLE(?!\S*COMPLETING)",
                          listing, re.M))


def jobs_in(states, columns="%i %u"):
    """The churning users' jobs."""
    listing = run("squeue", "-hr", "-u", ",".join(oracle.GROUPS), "-t", states, "-o", columns).stdout
    return [line.split() for line in listing.splitlines()]


def jobs_delayed_by_a_requeue():
    """Slurm gives a job that it requeues a begin time. Nobody asks for one here, so any other is ours."""
    listing = run("env", "SLURM_TIME_FORMAT=%s", "squeue", "-hr", "-t", "pending",
                  "-O", "JobArrayID:40,RestartCnt,EligibleTime").stdout
    return {label for label, restarts, eligible in map(str.split, listing.splitlines())
            if int(restarts) and eligible.isdigit() and int(eligible) >= time.time()}
