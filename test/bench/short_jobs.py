"""How soon a node that falls idle goes to a short job, or to its owner, behind a long queue of short jobs."""
import argparse
import collections
import os
import random
import re
import statistics
import time

import report
import starts
from controller import CPUS, cpu_seconds_of, eventually, require
from starts import NO_TEAM, SHAPE

SECONDS, EVENTS = 60, 120
KINDS = ["short job", "owner"]
HOLDER = {SHAPE.names[node]: team for team in SHAPE.teams for node in SHAPE.held[team]}


class Tiers(starts.Site):
    """Stock Slurm: a partition for each team, over one of all nodes for short jobs."""

    def __init__(self) -> None:
        super().__init__(is_deep=True)
        # Preemption is on, for scavengers. Short jobs are to run to their end, although their tier is the lower one.
        self.controller.conf = [line + " PreemptMode=OFF" if line.startswith("PartitionName=all ") else line
                                for line in self.controller.conf]
        self.controller.conf += [f"PartitionName=team{team} PriorityTier=2 Nodes={SHAPE.fold(SHAPE.held[team])}"
                                 for team in SHAPE.teams]
        self.controller.start()

    def submit_for(self, team: int, cpus: int) -> str:
        return self.submit(team, cpus, "all" if team == NO_TEAM else f"team{team}")


class Ours(starts.Ours):
    policy = starts.Ours.policy + "short_jobs: {max_time: 60}\n"


CONTENDERS = {starts.RIVAL: Tiers, "node_list": lambda: Ours("node_list"), "reservation": lambda: Ours("reservation")}


def count_updates(site: starts.Site) -> int:
    found = re.search(r"REQUEST_UPDATE_JOB .*?count:(\d+)", site.controller.run("sdiag"))
    return int(found[1]) if found else 0


def fill(site: starts.Site, queued: int) -> dict[str, str]:
    """Every node gets a short job, with so many more behind them. Returns the job on each node."""
    starts.flood(site, queued + SHAPE.size, [NO_TEAM])
    site.watch()
    eventually(lambda: len(starts.allocations(site)) == SHAPE.size, "the nodes to fill", patience=300)
    time.sleep(10)  # for the boosts to end, and for slurmctld to save its state
    return {nodes: job for job, (_, nodes) in starts.allocations(site).items()}


def measure(site: starts.Site, queued: int) -> tuple[dict[str, list[float]], list[float], float]:
    """The waits by kind, the share of a core that slurmctld and the watcher took, and the updates for each start."""
    running = fill(site, queued)
    chance = random.Random(1)
    # Each owner comes to another team, since its job closes all of that team's nodes to short jobs.
    owners = [SHAPE.names[SHAPE.held[team][0]] for team in SHAPE.teams[:EVENTS // 4]]
    others = chance.sample([node for node, team in HOLDER.items() if team >= len(owners)], EVENTS - len(owners))
    plan = sorted((chance.uniform(2, SECONDS), node) for node in owners + others)
    steps = sorted([(moment, "end", node) for moment, node in plan]
                   + [(moment - 2, "submit", node) for moment, node in plan if node in owners])

    def cpu() -> tuple[float, float]:
        return site.controller.cpu(), cpu_seconds_of(site.watcher.pid) if site.watcher else 0

    began, cpu_before, updates_before, owners_jobs = time.time(), cpu(), count_updates(site), {}
    for moment, step, node in steps:
        time.sleep(max(0, began + moment - time.time()))
        if step == "submit":
            owners_jobs[node] = site.submit_for(HOLDER[node], 8)
        else:
            site.controller.call("end", running[node])
    shares = [(after - before) / (time.time() - began) for before, after in zip(cpu_before, cpu())]
    time.sleep(5)  # squeue would hold the last ones up

    def successors() -> dict[str, tuple[float, str]]:
        return {nodes: (moment, job) for job, (moment, nodes) in starts.allocations(site).items() if job != running[nodes]}

    eventually(lambda: len(successors()) == EVENTS, "a job on each idle node")
    waits, taken = collections.defaultdict(list), successors()
    for moment, node in plan:
        require(owners_jobs.get(node, taken[node][1]) == taken[node][1], f"a short job got {node} before its owner")
        require(taken[node][0] > began + moment, f"the short job on {node} did not run to its end")
        waits["owner" if node in owners else "short job"].append(taken[node][0] - began - moment)
    updates = (count_updates(site) - updates_before) / EVENTS
    site.close()
    return waits, shares, updates


def run(options: argparse.Namespace) -> None:
    pinned = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CPUS)  # the watcher and slurmctld work side by side
    queued = options.behind[0]
    results = {name: measure(CONTENDERS[name](), queued) for name in options.contenders}
    report.table(f"Seconds from a job's end to the next start on its node, behind {queued:,} short jobs; median and 99th percentile",
                 ["", *KINDS, "slurmctld, % of a core", "Watcher, %", "Updates for each start"],
                 [[name, *(f"{statistics.median(waits[kind]):.2f} / {starts.p99(waits[kind]):.2f}" for kind in KINDS),
                   *(f"{100 * share:.1f}" if share else "" for share in shares), f"{updates:.1f}"]
                  for name, (waits, shares, updates) in results.items()])
    for name, (waits, _, _) in results.items():
        if name != starts.RIVAL:
            report.target(f"`{name}`: a short job's wait for an idle node, p99", "at most", 2, [starts.p99(waits["short job"])], " s")
    if starts.RIVAL in results:
        starts.compare_with_the_rival(results, queued, KINDS, "short jobs")
    os.sched_setaffinity(0, pinned)
