"""Users submit and edit jobs while an administrator changes everything, from one seed.

The seed fixes what each of them does; how their actions interleave is up to the machine.
"""

import argparse
import collections
import json
import pathlib
import random
import re
import subprocess
import sys
import threading
import time

import oracle

HOME = pathlib.Path("/run/lab/home")
DATABASE = "/var/lib/reservectl/reserve.db"
CLUSTER = pathlib.Path(__file__).parent / "../support/cluster.bash"
NODES = ["cpu1", "cpu2", "gpu1", "gpu2", "gpu3", "gpu4"]
TEAMS = ["vision", "speech", "guests"]
MOST_QUEUED = 80

SCRIPT = f"""#!/bin/bash
task=${{SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}}_${{SLURM_ARRAY_TASK_ID:-0}}
echo "$task $SLURM_JOB_ID $EPOCHREALTIME $USER $SLURM_JOB_PARTITION $SLURM_JOB_NODELIST $1" >>{HOME}/starts
exec sleep $2
"""


def run(*command, user=None):
    prefix = ["setpriv", "--reuid", user, "--regid", oracle.GROUPS[user][0], "--init-groups",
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


def jobs_in(states):
    return [line.split() for line in run("squeue", "-hr", "-t", states, "-o", "%i %u").stdout.splitlines()]


class Users:
    def __init__(self, seed, counts):
        self.random, self.counts = random.Random(f"users {seed}"), counts
        self.tasks = set()
        self.sruns = []

    def options(self):
        chance = self.random.random
        return (["-c", self.random.choice("124")]
                + (["-x", self.random.choice(NODES)] if chance() < 0.15 else [])
                + (["--gres=gpu:1"] if chance() < 0.15 else []))

    def submit(self):
        user, kind = self.random.choice(list(oracle.GROUPS)), self.random.random()
        options, seconds = self.options(), self.random.choice(["0", "0", "0", "0.3", "1"])
        if kind < 0.04:
            self.sruns.append(threading.Thread(target=self.interactive, args=(user, options)))
            self.sruns[-1].start()
            return
        tasks = 3 if kind < 0.12 else 1
        options += (["-a", "0-2"] if kind < 0.12 else ["-H"] if kind < 0.2 else ["-N2"] if kind < 0.25
                    else ["--no-requeue"] if kind < 0.35 else ["-p", "scavenger"] if kind < 0.47 else [])
        result = run("sbatch", "--parsable", "-o", "/dev/null", *options, "job.sh", "batch", seconds, user=user)
        if result.returncode == 0:
            self.tasks.update(f"{int(result.stdout)}_{task}" for task in range(tasks))
        else:
            self.counts["submits refused"] += 1

    def interactive(self, user, options):
        result = run("timeout", "300", "srun", *options, "job.sh", "srun", "0", user=user)
        self.counts["sruns" if result.returncode == 0 else "sruns that failed"] += 1
        if result.returncode != 0:
            print("#", " ".join(result.stderr.split()))

    def edit(self):
        choice, node = self.random.random(), self.random.choice(NODES)
        edit = self.random.choice([
            ["ExcNodeList="], [f"ExcNodeList={node}"], ["ExcNodeList=", "ReqNodeList=nosuch"],
            ["Partition=main"], ["Partition=scavenger,main"], ["Reservation="],
            ["Reservation=reservectl_all"], ["TimeLimit=10"], ["StartTime=now"]])
        if queued := jobs_in("pending"):
            job, user = queued[int(choice * len(queued))]
            run("scontrol", "update", f"JobId={job}", *edit, user=user)
            self.counts["edits"] += 1

    def work(self, total):
        while len(self.tasks) < total:
            for _ in range(8):
                self.submit()
            self.edit()
            while len(jobs_in("pending")) > MOST_QUEUED:
                time.sleep(0.2)


class Administrator:
    def __init__(self, seed, counts):
        self.random, self.counts = random.Random(f"administrator {seed}"), counts
        self.writes = {}  # change id: the moments between which it was committed
        self.outages = []
        self.stop = threading.Event()

    def write(self, *arguments):
        began = time.time()
        result = run("reservectl", *arguments, "--json")
        if result.returncode not in (0, 3, 5):
            raise RuntimeError(f"reservectl {arguments}: {result.stderr}")
        if change := result.stdout and json.loads(result.stdout)["change"]:
            self.writes[change] = (began, time.time())
            self.counts["changes"] += 1

    def release_holds(self):
        held = run("squeue", "-h", "-t", "pending", "-o", "%F %r").stdout
        for job in set(re.findall(r"(\d+) (?:JobHeldUser|JobHoldMaxRequeue)", held)):
            run("scontrol", "release", job)

    def rescue_dropped_launches(self):
        """slurmctld can drop a launch that is under way as it stops."""
        for line in run("env", "SLURM_TIME_FORMAT=%s", "squeue", "-h", "-t", "running", "-o", "%i %S").stdout.splitlines():
            label, start = line.split()
            if time.time() - int(start) > 15 and any(first - 5 <= int(start) <= last for first, last in self.outages):
                run("scontrol", "update", f"JobId={label}", "Requeue=1")
                run("scontrol", "requeue", label)
                self.counts["launches that Slurm dropped in a restart"] += 1
        held = re.findall(r"(\d+) (\S+) launch failed", run("squeue", "-h", "-r", "-t", "pending", "-o", "%A %i %r").stdout)
        unconfirmed = unconfirmed_launches(slurmd_logs()) if held else set()
        for job, label in held:
            if job in unconfirmed:
                run("scontrol", "release", label)
                self.counts["jobs that slurmd held in a restart"] += 1

    def requeue(self, choice):
        if running := jobs_in("running"):
            self.counts["requeues"] += run("scontrol", "requeue", running[int(choice * len(running))][0]).returncode == 0

    def act(self, step):
        pick, choice = self.random.choice, self.random.random()
        team, other = self.random.sample(TEAMS, 2)
        nodes = ",".join(self.random.sample(NODES, pick([1, 1, 2])))
        began = time.time()
        if step % 60 == 20:
            self.counts["restarts"] += 1
            subprocess.run(["bash", "-c", f"source {CLUSTER}; restart_controller"], check=True)
            self.outages.append((began, time.time()))
        elif step % 60 in (10, 40):
            self.counts["reconfigures"] += 1
            run("scontrol", "reconfigure")
            self.outages.append((began, time.time()))
            self.rescue_dropped_launches()
        else:
            pick([
                lambda: self.write("reserve", team, nodes),
                lambda: self.write("reserve", team, nodes, "--no-lend"),
                lambda: self.write("reserve", team, nodes, "--start", "now+2", "--time", "0:04"),
                lambda: self.write("reserve", team, nodes, "--from", other),
                lambda: self.write("reserve", team, nodes, "--from", other, "--running", "requeue"),
                lambda: self.write("release", team, nodes),
                lambda: self.write("release", team, "--all"),
                lambda: self.write("release", team, "--all"),
                lambda: self.write("team", "set", team, "--overflow", "yes" if choice < 0.3 else "no"),
                lambda: self.requeue(choice),
                self.release_holds,
            ])()

    def work(self):
        step = 0
        while not self.stop.wait(0.2) or step <= 20:
            step += 1
            self.act(step)

    def drain_the_queue(self):
        for team in TEAMS:
            self.write("release", team, "--all")
        left, deadline = None, 0
        while (queue := jobs_in("pending,configuring,running,completing,requeued")) and (queue != left or time.time() < deadline):
            if queue != left:
                left, deadline = queue, time.time() + 60
            self.release_holds()
            self.rescue_dropped_launches()
            time.sleep(0.5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--steering", choices=["node_list", "reservation"])
    parser.add_argument("--mode", choices=["enforce", "audit", "off"], default="enforce")
    settings = parser.parse_args()
    pathlib.Path("/etc/slurm/reserve.yaml").write_text(
        f"scavenge: {{partitions: [scavenger]}}\nsteering: {settings.steering}\nmode: {settings.mode}\n")
    (HOME / "job.sh").write_text(SCRIPT)
    (HOME / "job.sh").chmod(0o755)

    counts = collections.Counter()
    users, administrator = Users(settings.seed, counts), Administrator(settings.seed, counts)

    def submit_all():
        users.work(settings.jobs)
        administrator.stop.set()

    threading.Thread(target=submit_all, daemon=True).start()
    administrator.work()
    administrator.drain_the_queue()
    for srun in users.sruns:
        srun.join()

    starts = oracle.read_starts(HOME)
    wrong = oracle.wrong_starts(starts, oracle.read_history(DATABASE, administrator.writes))
    gate_log = pathlib.Path(DATABASE + "-gate.log")
    gate_text = gate_log.read_text() if gate_log.exists() else ""
    refused = re.findall(r" refused job (\S+)", gate_text)
    batch_jobs = {task.split("_")[0] for task in users.tasks}
    lost = sorted(users.tasks - {start.task for start in starts})
    controller_log = (HOME / "../state/slurmctld.log").read_text()
    node_logs = slurmd_logs()
    # A --no-requeue job is over if Slurm notices its dropped launch before we do.
    missing = re.findall(r"Batch JobId=(\d+) missing from batch node", controller_log)
    dropped = {f"{job}_0" for job in unconfirmed_launches(node_logs).union(missing)}
    for what, tasks in (("--no-requeue jobs that Slurm ended after dropping their launch", dropped),
                        ("jobs whose script slurmd deleted", tasks_whose_script_vanished(controller_log, node_logs))):
        if ended := tasks.intersection(lost):
            counts[what] = len(ended)
            lost = [task for task in lost if task not in ended]
    lost += [job for job in refused if job.split("_")[0] not in batch_jobs]  # an srun cannot be requeued
    counts.update({"batch jobs": len(users.tasks), "starts": len(starts)})
    print("#", ", ".join(f"{count} {what}" for what, count in sorted(counts.items())))
    unchecked = collections.Counter(re.findall(r" unchecked: (.*)", gate_text))
    for cause, count in unchecked.most_common():
        print(f"# {count} unchecked: {cause}")
    print(f"# {len(wrong)} wrong-node starts, {len(lost)} lost jobs, {len(refused)} gate refusals,",
          f"{sum(unchecked.values())} starts that the gate could not check")
    for fault in wrong[:10] + lost[:10]:
        print("#", fault)
        job = fault.job if fault in wrong else fault.split("_")[0]
        print(*re.findall(rf".*JobId={job}\b.*", controller_log)[-20:], sep="\n")
        print(*re.findall(rf".*(?:[Jj]ob |\[){job}\b.*", node_logs)[-20:], sep="\n")
    return 1 if wrong or lost else 0


if __name__ == "__main__":
    sys.exit(main())
