"""The one who changes the rules, restarts slurmctld, and now and then waits for the queue."""

import json
import math
import random
import re
import subprocess
import threading
import time

import oracle
from cluster import CLUSTER, NODES, TEAMS, jobs_in, nodes_that_lost_their_gpus, run, slurmd_logs, unconfirmed_launches


class Administrator:
    def __init__(self, seed, counts, lookout):
        self.random, self.counts = random.Random(f"administrator {seed}"), counts
        self.writes = {}  # change id: the moments between which it was committed
        self.outages = []
        self.blocked = []  # the spans in which a job of the blocking team waited for its node
        self.dropped_launches = set()  # a job and its start: one can take several tries to rescue
        self.lookout = lookout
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
        for line in run("env", "SLURM_TIME_FORMAT=%s", "squeue", "-h", "-u", ",".join(oracle.GROUPS), "-t", "running",
                        "-o", "%i %S").stdout.splitlines():
            label, start = line.split()
            if time.time() - int(start) > 15 and any(first - 5 <= int(start) <= last for first, last in self.outages):
                run("scontrol", "update", f"JobId={label}", "Requeue=1")
                run("scontrol", "requeue", label)
                self.dropped_launches.add((label, start))
                self.counts["launches that Slurm dropped in a restart"] = len(self.dropped_launches)
        held = re.findall(r"(\d+) (\S+) launch failed", run("squeue", "-h", "-r", "-t", "pending", "-o", "%A %i %r").stdout)
        unconfirmed = unconfirmed_launches(slurmd_logs()) if held else set()
        for job, label in held:
            if job in unconfirmed:
                run("scontrol", "release", label)
                self.counts["jobs that slurmd held in a restart"] += 1

    def requeue(self, choice):
        if running := jobs_in("running"):
            self.counts["requeues"] += run("scontrol", "requeue", running[int(choice * len(running))][0]).returncode == 0

    def submit_blocker(self, cpus="8"):
        """By a feature: Slurm looks past a waiting job that names its node."""
        run("sbatch", "-o", "/dev/null", "-c", cpus, "-C", oracle.FULL_NODE, "--wrap", "sleep infinity",
            user=oracle.BLOCKING_USER).check_returncode()

    def block_the_queue(self, blocked):
        """While a job waits in the main partition, only backfill starts scavengers."""
        if blocked:
            self.submit_blocker()
            self.blocked.append([time.time(), math.inf])
        else:
            for span in self.blocked:
                span[1] = min(span[1], time.time())
            run("scancel", "-u", oracle.BLOCKING_USER, "-t", "pending")

    def reconfigure(self):
        began = time.time()
        self.counts["reconfigures"] += 1
        run("scontrol", "reconfigure")
        self.outages.append((began, time.time()))

    def act(self, step):
        pick, choice = self.random.choice, self.random.random()
        team, other = self.random.sample(TEAMS, 2)
        nodes = ",".join(self.random.sample(NODES, pick([1, 1, 2])))
        began = time.time()
        if step % 60 == 20:
            self.counts["restarts"] += 1
            subprocess.run(["bash", "-c", f"source {CLUSTER}; restart_controller"], check=True)
            self.outages.append((began, time.time()))
        elif step % 15 == 0:
            self.lookout.wait_for_the_queue(self.writes)
            self.block_the_queue(step % 60 != 30)
        elif step % 60 in (10, 40):
            self.reconfigure()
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

    def fill_a_node(self):
        self.write("reserve", oracle.BLOCKING_TEAM, oracle.FULL_NODE)
        self.submit_blocker("6")  # which leaves room to borrow, while no job of the team waits
        self.block_the_queue(True)

    def work(self):
        step = 0
        while not self.stop.wait(0.2) or step <= 20:
            step += 1
            self.act(step)

    def check_more_waits(self, users):
        """A short run may end before any rest has found a job beside an idle node."""
        self.block_the_queue(True)
        deadline = time.time() + 60
        while self.counts["waits checked"] < 10 and time.time() < deadline:
            self.rescue_dropped_launches()  # their nodes are never idle
            users.submit_plain_jobs()
            self.lookout.wait_for_the_queue(self.writes)
            time.sleep(1)

    def drain_the_queue(self):
        self.block_the_queue(False)
        for team in TEAMS:
            self.write("release", team, "--all")
        left, deadline = None, 0
        while (queue := jobs_in("pending,configuring,running,completing,requeued")) and (queue != left or time.time() < deadline):
            if queue != left:
                left, deadline = queue, time.time() + 60
            self.release_holds()
            self.rescue_dropped_launches()
            if nodes_that_lost_their_gpus():
                self.reconfigure()
            time.sleep(0.5)
