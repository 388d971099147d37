"""Those who submit and edit jobs."""

import collections
import math
import random
import threading
import time

import oracle
from cluster import NODES, jobs_in, run

MOST_QUEUED = 80


class Users:
    def __init__(self, seed, counts):
        self.random, self.counts = random.Random(f"users {seed}"), counts
        self.tasks = set()
        self.sruns = []
        self.short_until = {}  # by task: when its time limit was raised past max_time
        self.unwanted = collections.defaultdict(set)  # by job or array: what it ever ruled out

    def options(self):
        chance = self.random.random
        return (["-c", self.random.choice("124")]
                + (["-x", self.random.choice(NODES)] if chance() < 0.15 else [])
                + (["--gres=gpu:1"] if chance() < 0.15 else [])
                + (["--time=1"] if chance() < 0.5 else []))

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
        self.submit_batch(user, options, seconds, tasks)

    def submit_plain_jobs(self):
        for user in oracle.GROUPS:
            self.submit_batch(user, [], "0", 1)

    def submit_batch(self, user, options, seconds, tasks):
        result = run("sbatch", "--parsable", "-o", "/dev/null", *options, "job.sh", "batch", seconds, user=user)
        if result.returncode == 0:
            labels = [f"{int(result.stdout)}_{task}" for task in range(tasks)]
            self.tasks.update(labels)
            self.short_until.update({label: math.inf for label in labels if "--time=1" in options})
            self.unwanted[result.stdout.strip()] |= set(options) & set(NODES) | (
                {"cpu1", "cpu2"} if "--gres=gpu:1" in options else set())
        else:
            self.counts["submits refused"] += 1

    def interactive(self, user, options):
        result = run("timeout", "300", "srun", *options, "job.sh", "short-srun" if "--time=1" in options else "srun", "0", user=user)
        self.counts["sruns" if result.returncode == 0 else "sruns that failed"] += 1
        if result.returncode != 0:
            print("#", " ".join(result.stderr.split()))

    def edit(self):
        choice, node = self.random.random(), self.random.choice(NODES)
        edit = self.random.choice([
            ["ExcNodeList="], [f"ExcNodeList={node}"], ["ExcNodeList=", "ReqNodeList=nosuch"],
            ["Partition=main"], ["Partition=scavenger,main"], ["Reservation="],
            ["Reservation=reservectl_all"], ["Reservation=reservectl_pool"],
            ["TimeLimit=10"], ["StartTime=now"]])
        if queued := jobs_in("pending"):
            job, user = queued[int(choice * len(queued))]
            if edit == [f"ExcNodeList={node}"]:
                self.unwanted[job.split("_")[0]].add(node)
            result = run("scontrol", "update", f"JobId={job}", *edit, user=user)
            task = job if "_" in job else f"{job}_0"
            if edit == ["TimeLimit=10"] and result.returncode == 0 and task in self.short_until:
                self.short_until[task] = min(self.short_until[task], time.time())
            self.counts["edits"] += 1

    def work(self, total):
        while len(self.tasks) < total:
            for _ in range(8):
                self.submit()
            self.edit()
            while len(jobs_in("pending")) > MOST_QUEUED:
                time.sleep(0.2)
