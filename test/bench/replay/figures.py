"""The figures, from nothing but when and where each job ran. docs/performance.md defines them."""
import collections
import math
import statistics

from .model import Cluster, Run, Size

SUBMIT, END, START = range(3)  # their order within one moment


def mean_wait(runs: list[Run]) -> float:
    return statistics.fmean(run.wait for run in runs)


def p95_wait(runs: list[Run]) -> float:
    return sorted(run.wait for run in runs)[math.ceil(0.95 * len(runs)) - 1]


def idle_gpu_hours(runs: list[Run], cluster: Cluster) -> float:
    """At each moment it counts no more idle GPUs than the waiting jobs ask for. Otherwise the second for which
    any job waits would count a whole idle cluster."""
    changes = []
    for run in runs:
        gpus = run.job.size.nodes * run.job.size.gpus
        changes += [(run.job.submit, gpus, 0), (run.start, -gpus, -gpus), (run.end, 0, gpus)]
    wanted, idle, last, seconds = 0, cluster.node_count * cluster.gpus, 0.0, 0.0
    for moment, more_wanted, more_idle in sorted(changes):
        seconds += min(wanted, idle) * (moment - last)
        wanted, idle, last = wanted + more_wanted, idle + more_idle, moment
    return seconds / 3600


def borrowed(runs: list[Run], cluster: Cluster) -> list[Run]:
    """Those with a node of another team."""
    return [run for run in runs
            if any(node not in cluster.own_nodes(run.job) and node not in cluster.unreserved for node in run.nodes)]


class Room:
    """What is free on each of a team's nodes."""

    def __init__(self, nodes: range, cluster: Cluster) -> None:
        self.free = dict.fromkeys(nodes, (cluster.gpus, cluster.cpus))

    def change(self, run: Run, sign: int) -> None:
        for node in self.free.keys() & run.nodes:
            gpus, cpus = self.free[node]
            self.free[node] = gpus + sign * run.job.size.gpus, cpus + sign * run.job.size.cpus

    def fits(self, size: Size) -> bool:
        return sum(gpus >= size.gpus and cpus >= size.cpus for gpus, cpus in self.free.values()) >= size.nodes


def waits_for_others(team: str, runs: list[Run], cluster: Cluster) -> list[float]:
    """For each of the team's jobs: the part of its wait in which it did not fit the team's nodes, but would have if
    nobody else's jobs had been on them."""
    nodes = cluster.held[team]
    events = []
    for number, run in enumerate(runs):
        is_own = cluster.team_of(run.job) == team
        if is_own:
            events.append((run.job.submit, SUBMIT, number, is_own))
        if is_own or any(node in nodes for node in run.nodes):
            events += [(run.start, START, number, is_own), (run.end, END, number, is_own)]
    events.sort()

    room, room_alone, guests = Room(nodes, cluster), Room(nodes, cluster), 0
    # Jobs of one size are kept out at the same times, so one running total serves all of them.
    waiting, kept_out = collections.Counter(), collections.Counter()
    kept_out_at_submit, waits = {}, {}
    for (moment, kind, number, is_own), (next_moment, *_) in zip(events, events[1:]):
        run = runs[number]
        size = run.job.size
        if kind == SUBMIT:
            waiting[size] += 1
            kept_out_at_submit[number] = kept_out[size]
        else:
            sign = 1 if kind == END else -1
            room.change(run, sign)
            if is_own:
                room_alone.change(run, sign)
            else:
                guests -= sign
        if kind == START and is_own:
            waiting -= {size: 1}
            waits[number] = kept_out[size] - kept_out_at_submit[number]
        for size in waiting if guests else ():
            if room_alone.fits(size) and not room.fits(size):
                kept_out[size] += next_moment - moment
    return [waits[number] for number in sorted(waits)]


def worst_waits_for_others(runs: list[Run], cluster: Cluster) -> dict[str, float]:
    return {team: max(waits_for_others(team, runs, cluster), default=0) for team in cluster.held}
