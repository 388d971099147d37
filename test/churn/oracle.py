"""The rules, written again from docs/rules.md, over the history tables. Shares no code with decide."""

import collections
import dataclasses
import datetime
import functools
import math
import re
import sqlite3
import subprocess

GROUPS = {"alice": ["vision"], "bob": ["vision"], "carol": ["speech"], "dave": ["guests"],
          "erin": ["guests", "vision", "speech"]}
BLOCKING_USER, BLOCKING_TEAM, FULL_NODE = "frank", "ops", "full"
LONGEST_OFFER = 15

Booking = collections.namedtuple("Booking", "node team starts ends lend")
Start = collections.namedtuple("Start", "task job given began user scavenger nodes short offered", defaults=(False, None))
Waiting = collections.namedtuple("Waiting", "label user priority node_count unwanted")


@dataclasses.dataclass
class Era:
    """The state after one change, and the span in which it may have been the latest."""
    earliest: float
    latest: float
    bookings: set
    overflowing: set


def read_history(database, commit_spans):
    rows = sqlite3.connect(database).execute
    eras = [Era(0, math.inf, set(), set())]
    for (change,) in rows("SELECT id FROM history ORDER BY id").fetchall():
        earliest, eras[-1].latest = commit_spans[change]
        bookings, overflowing = set(eras[-1].bookings), set(eras[-1].overflowing)
        for added, node, team, starts, ends, lend in rows(
                "SELECT added, node, team, starts, ends, lend FROM history_bookings "
                "WHERE change = ? ORDER BY added", (change,)):
            (bookings.add if added else bookings.remove)(Booking(node, team, starts, ends or math.inf, lend))
        for added, team, overflow in rows(
                "SELECT added, name, overflow FROM history_teams WHERE change = ? ORDER BY added", (change,)):
            (overflowing.add if added and overflow else overflowing.discard)(team)
        eras.append(Era(earliest, math.inf, {each for each in bookings if each.ends > earliest - 1}, overflowing))
    return eras


@functools.cache
def expand(host_list):
    return subprocess.check_output(["scontrol", "show", "hostnames", host_list], text=True).split()


def logged_at(controller_log, before, after):
    """By job, the moments of slurmctld's lines that have these patterns around it."""
    moments = collections.defaultdict(list)
    for moment, job in re.findall(rf"^\[(\S+)\] .*(?:{before}) JobId=(?:\S+\()?(\d+)\)? {after}", controller_log, re.M):
        moments[job].append(datetime.datetime.fromisoformat(moment).timestamp())
    return moments


def unchecked_starts(starts, controller_log):
    """Slurm says that a job is configured when every PrEp plugin has answered."""
    answers = logged_at(controller_log, "Configuration for", "(?:is )?complete")
    return [start for start in starts if not any(start.given <= moment <= start.began for moment in answers[start.job])]


def read_starts(home, controller_log, short_until):
    offers = logged_at(controller_log, r"setting exc_nodes to \S*,,\S*, for", "?$")
    allocations = logged_at(controller_log, "Allocate|Started|_slurm_rpc_allocate_resources", r"(?:NodeList=|in \S+ on )\w")
    starts = []
    for line in (home / "starts").read_text().splitlines():
        task, job, began, user, partition, nodes, kind = line.split()
        given = max(moment for moment in allocations[job] if moment <= float(began))
        offered = max((moment for moment in offers[job] if given - LONGEST_OFFER <= moment <= given), default=None)
        short = kind == "short-srun" or given <= short_until.get(task, 0)
        if kind.endswith("srun"):  # is judged by the second in which Slurm chose its nodes, or from its offer
            given = math.floor(offered or given) - 1
        starts.append(Start(task, job, given, float(began), user, partition == "scavenger", expand(nodes), short, offered))
    return starts


def may_run(start, era, moment):
    holders = {each.node: each for each in era.bookings if each.starts <= moment < each.ends}
    own_teams = {each.team for each in holders.values()} & set(GROUPS[start.user])
    shares = start.scavenger or not own_teams or bool(own_teams & era.overflowing)

    def may_use(node):
        if node in holders:
            return holders[node].team in own_teams or (holders[node].lend and shares and (start.scavenger or start.short))
        return shares

    return all(may_use(node) for node in start.nodes)


def wrong_starts(starts, eras):
    """A start is right if the rules allowed it at some moment between getting its nodes and running."""
    def was_allowed(start, era):
        first, last = max(start.given, era.earliest), min(start.began, era.latest)
        return first <= last and any(may_run(start, era, second) for second in range(int(first), int(last) + 1))

    return [start for start in starts if not any(was_allowed(start, era) for era in eras)]


def starts_before_the_owner(starts, blocked):
    """Rule 15 on the node that is never empty. In each span of `blocked` a job of its holder waits for all of it.

    A job that was offered the node just before may still start, so that is what the owner's wait is over max_time by.
    """
    def is_late(start):
        return any(first + (LONGEST_OFFER if start.offered is None else 5) < (start.offered or start.given) < last
                   for first, last in blocked)

    return [start for start in starts if FULL_NODE in start.nodes and not start.scavenger and is_late(start)]


def kept_waiting(queue, nodes, idle_nodes, era, moment):
    """Rule 8, as (job, node) pairs. The queue has the jobs that wait only for nodes, scavengers aside.

    A node may stay idle for a job that needs several, but only if that job is no later in Slurm's
    order and has enough nodes to start at all.
    """
    allowed = {user: {node for node in nodes if may_run(Start("", "", 0, 0, user, False, [node]), era, moment)}
               for user in GROUPS}
    held = {each.node for each in era.bookings if each.starts <= moment < each.ends}
    large_jobs = [job for job in queue if 1 < job.node_count <= len(allowed[job.user])]
    pairs = set()
    for job in queue:
        kept_for_others = [allowed[other.user] for other in large_jobs if other is not job and other.priority >= job.priority]
        usable = (idle_nodes & allowed[job.user]).difference(job.unwanted, *kept_for_others)
        # docs/starts.md: under steering: reservation, only backfill starts a job on held and other nodes together.
        for group in (usable & held, usable - held):
            if len(group) >= job.node_count:
                pairs.update((job.label, node) for node in group)
    return pairs
