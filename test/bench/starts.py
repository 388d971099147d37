"""How long a job waits for idle nodes of its own, behind a long queue of other teams' jobs."""
import collections
import datetime
import itertools
import math
import os
import random
import re
import statistics
import subprocess
import time

import accounting
import contenders
import report
from controller import CPUS, cpu_seconds_of, eventually, require
from shapes import Shape, expand, uid

SHAPE = Shape(1000, "ranges-scattered")
SECONDS = 60
# Slurm preempts for one job at each look at a partition, and with no slurmd it looks once a second.
PROBES = {"team": 120, "overflow": 120, "pool": 120, "preempting": 20}
# Longer than sched_interval, after which Slurm has looked at every job.
PATIENCE = 70
BUSY_TEAMS, NO_TEAM = range(20, 50), 50
TEAMS_NEEDED = NO_TEAM + 1
# kind: whose jobs they are
KINDS = {"team": range(0, 4), "overflow": range(4, 8), "pool": [NO_TEAM], "preempting": range(8, 16)}
SCAVENGING = ["PreemptType=preempt/partition_prio", "PreemptMode=REQUEUE",
              "PartitionName=scavenger Nodes=ALL PriorityTier=0 PreemptMode=REQUEUE"]


class Site:
    """Accounting, Slurm's default timings and batch_sched_delay=1. Subclasses keep the teams to their nodes."""
    watcher = None

    def __init__(self, is_deep):
        # The watcher looks for slurm.conf in /etc/slurm.
        self.controller = accounting.AccountedController(SHAPE, folder="/etc/slurm", teams=TEAMS_NEEDED)
        self.controller.conf = [line for line in self.controller.conf if "PartitionName=tenth" not in line or "tenth0" in line]
        # A node that has been told to power up counts as silent after the restarts of flood(), so hardly any is.
        self.controller.conf.append("ResumeRate=1")
        self.controller.conf += [*SCAVENGING, "SchedulerParameters=ignore_prefer_validation,batch_sched_delay=1"
                                 + (",default_queue_depth=1000000" if is_deep else "")]

    def watch(self):
        pass

    def submit(self, team, cpus, partition="all"):
        return self.controller.call("job", uid(team), partition, cpus, "-")

    def submit_for(self, team, cpus):
        return self.submit(team, cpus)

    def scavenge(self, node):
        self.controller.run("sbatch", f"--uid={uid(NO_TEAM)}", f"--gid={uid(NO_TEAM)}", "-D/", "-pscavenger", "-c8",
                            "-w", SHAPE.names[node], "--wrap=true")

    def close(self):
        if self.watcher:
            self.watcher.terminate()
            self.watcher.wait()
        self.controller.__exit__()


class Partitions(Site):
    """The best that a site could tune stock Slurm to: its scheduler looks at the whole queue."""

    def __init__(self):
        super().__init__(is_deep=True)
        self.controller.conf += [f"PartitionName=team{team} Nodes={SHAPE.fold(SHAPE.held[team])}" for team in SHAPE.teams]
        self.controller.conf.append(f"PartitionName=pool Nodes={SHAPE.fold(SHAPE.unreserved)}")
        self.controller.start()

    def submit_for(self, team, cpus):
        own = "pool" if team == NO_TEAM else f"team{team}"
        return self.submit(team, cpus, f"{own},pool" if team in KINDS["overflow"] else own)


class Ours(Site):
    """With what `reservectl setup` prints for the release."""
    policy = "scavenge: {partitions: [scavenger]}\n"

    def __init__(self, steering):
        release = re.search(r"\d+\.\d+", subprocess.check_output(["slurmctld", "-V"], text=True))[0]
        super().__init__(is_deep=steering == "reservation" and release >= "24.11")
        self.controller.conf.append("PrepPlugins=script,reserve")
        contenders.set_up_ours(self.controller, steering, more_policy=self.policy,
                               teams=[{"name": f"team{team}", "accounts": [f"team{team}"], "overflow": True}
                                      for team in KINDS["overflow"]])

    def watch(self):
        self.watcher = subprocess.Popen(["reservectl", "sync", "--watch"], stdout=subprocess.DEVNULL)


RIVAL = "partitions"
CONTENDERS = {RIVAL: Partitions, "node_list": lambda: Ours("node_list"), "reservation": lambda: Ours("reservation")}


def allocations(site):
    """When each job first got nodes, and which. 26.05 logs no start by backfill, so then it is the job's own record."""
    lines = re.findall(r"^\[(\S+)\] .*(?:Allocate|Started) JobId=(\d+) .*?(?:NodeList=|in \S+ on )(\S+)",
                       (site.controller.state / "log").read_text(), re.MULTILINE)
    lines += map(str.split, site.controller.run("squeue", "-h", "-tconfiguring,running", "-o%S %A %N").splitlines())
    return {job: (datetime.datetime.fromisoformat(moment).timestamp(), nodes) for moment, job, nodes in reversed(lines)}


def flood(site, queued, teams=BUSY_TEAMS):
    """With the schedulers and preemption off meanwhile, since each submit would go through the whole queue."""
    def restart_with(conf):
        site.controller.stop(save_state=True)
        site.controller.conf = conf
        site.controller.start()

    usual = site.controller.conf
    restart_with([line.replace(" PreemptMode=REQUEUE", "") for line in usual if not line.startswith(("Preempt", "Sched"))]
                 + ["SchedulerParameters=defer,batch_sched_delay=900,sched_interval=900,bf_interval=900"])
    for team in itertools.islice(itertools.cycle(teams), queued):
        site.submit_for(team, 8)
    restart_with(usual)


def prepare(site, queued):
    """Fills the busy teams' nodes, and with scavengers those of the teams that will preempt."""
    running = sum(len(SHAPE.held[team]) for team in BUSY_TEAMS)
    for team in BUSY_TEAMS:
        for _ in SHAPE.held[team]:
            site.submit_for(team, 8)
    for team in KINDS["preempting"]:
        for node in SHAPE.held[team]:
            site.scavenge(node)
            running += 1
    eventually(lambda: len(allocations(site)) == running, "the nodes to fill")
    flood(site, queued)
    eventually(lambda: re.search(r"DBD Agent queue size: +0\n", site.controller.run("sdiag")), "slurmdbd", patience=900)
    site.watch()
    time.sleep(10 + queued / 5000)  # for the watcher's first sync, and for slurmctld to save its state


def is_among(nodes, numbers):
    return set(expand(nodes)) <= {SHAPE.names[number] for number in numbers}


def measure(start_site, queued):
    """The waits by kind, the share of a core that slurmctld and the watcher took meanwhile, and how many jobs
    overflowed although their team had room."""
    site = start_site()
    prepare(site, queued)
    chance = random.Random(1)
    plan = sorted((chance.uniform(0, SECONDS), kind, team) for kind in KINDS
                  for team in itertools.islice(itertools.cycle(KINDS[kind]), PROBES[kind]))

    def cpu():
        return site.controller.cpu(), cpu_seconds_of(site.watcher.pid) if site.watcher else 0

    began, cpu_before, probes = time.time(), cpu(), {}
    for moment, kind, team in plan:
        time.sleep(max(0, began + moment - time.time()))
        # From the planned moment: backfill keeps every user's sbatch waiting, not only the one that we are in.
        probes[site.submit_for(team, 8 if kind == "preempting" else 1)] = kind, team, began + moment
    shares = [(after - before) / (time.time() - began) for before, after in zip(cpu_before, cpu())]
    time.sleep(5)  # squeue would hold the last ones up
    deadline = time.time() + PATIENCE
    while not probes.keys() <= (started := allocations(site)).keys() and time.time() < deadline:
        time.sleep(1)

    waits, strays = collections.defaultdict(list), 0
    for job, (kind, team, submitted) in probes.items():
        moment, nodes = started.get(job, (math.inf, None))
        waits[kind].append(moment - submitted)
        if nodes and not is_among(nodes, SHAPE.unreserved if kind == "pool" else SHAPE.held[team]):
            require(kind == "overflow" and is_among(nodes, SHAPE.unreserved), f"{kind} job {job} of team{team} got {nodes}")
            strays += 1
    require(len(site.controller.run("squeue", "-h", "-tpending", "-o%i").split()) >= queued, "the queue has shrunk")
    site.close()
    return waits, shares, strays


def p99(waits):
    return sorted(waits)[math.ceil(0.99 * len(waits)) - 1]


def seconds(wait):
    return f"{wait:.2f}" if wait < math.inf else f"> {PATIENCE}"


def run(options):
    pinned = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CPUS)  # the watcher and slurmctld work side by side
    for queued in options.behind:
        results = {name: measure(CONTENDERS[name], queued) for name in options.contenders}
        report.table(f"Seconds from submit to allocation behind {queued:,} jobs, median and 99th percentile",
                     ["", *KINDS, "slurmctld, % of a core", "Watcher, %", "Overflowed needlessly"],
                     [[name, *(f"{seconds(statistics.median(waits[kind]))} / {seconds(p99(waits[kind]))}" for kind in KINDS),
                       *(f"{100 * share:.1f}" if share else "" for share in shares), str(strays)]
                      for name, (waits, shares, strays) in results.items()])
        if RIVAL in results:
            compare_with_the_rival(results, queued)
    os.sched_setaffinity(0, pinned)


def compare_with_the_rival(results, queued, kinds=KINDS, jobs="jobs"):
    rivals_waits, rivals_shares, _ = results.pop(RIVAL)
    for name, (waits, shares, _) in results.items():
        what = f"`{name}` behind {queued:,} {jobs}:"
        report.target(f"{what} median wait", "at most", 1.25,
                      [statistics.median(waits[kind]) / statistics.median(rivals_waits[kind]) for kind in kinds])
        report.target(f"{what} added wait, p99", "at most", 0.5,
                      [p99(waits[kind]) - p99(rivals_waits[kind]) for kind in kinds], " s")
        report.target(f"{what} added CPU", "at most", 10, [100 * (sum(shares) - sum(rivals_shares))], "% of a core")
