"""Which team holds how many nodes: from a file, or made up to suit the jobs."""
from __future__ import annotations

import collections
import math
import pathlib

from .model import Cluster, Job
from .table import Table, count, name

HINT = "It needs the columns team and nodes, and may have accounts."
UNRESERVED = "unreserved"
# The share of its nodes that a team's jobs fill on average, where no file says how many it has.
LOAD = 0.8


def lay_out(nodes: dict[str, int], gpus: int, cpus: int, teams_by_account: dict[str, str] | None = None) -> Cluster:
    """Without `teams_by_account`, a team is the account of its name."""
    held, first = {}, 0
    for team, number in nodes.items():
        held[team], first = range(first, first + number), first + number
    unreserved = held.pop(UNRESERVED, range(0))
    held = {team: own for team, own in held.items() if own}
    return Cluster(gpus, cpus, held, unreserved,
                   {account: team for account, team in (teams_by_account or dict(zip(held, held))).items() if team in held})


def read_cluster(path: pathlib.Path, gpus: int, cpus: int) -> Cluster:
    table = Table(path, HINT)
    table.require("team", "vc")
    table.require("nodes", "node num")
    nodes, teams_by_account = {}, {}
    for row in table.rows():
        team = row.read(name, "team", "vc")
        if team in nodes:
            raise row.error(f"{team} has a line already")
        nodes[team] = row.read(count, "nodes", "node num")
        if team == "total" and 2 * nodes[team] == sum(nodes.values()):
            raise row.error("this is the sum of the lines above, and no team. Take it out")
        for account in row.text("accounts").lower().replace(",", " ").split() or [team]:
            if teams_by_account.setdefault(account, team) != team:
                raise row.error(f"the account {account} is in {teams_by_account[account]} already")
    return lay_out(nodes, gpus, cpus, teams_by_account)


def cluster_for(jobs: list[Job], gpus: int, cpus: int) -> Cluster:
    """Each account is a team, with enough nodes for its average load and for its widest job."""
    span = max(job.submit + job.seconds for job in jobs) - min(job.submit for job in jobs)
    load, widest = collections.Counter(), collections.Counter()
    for job in jobs:
        share = max(job.size.cpus / cpus, job.size.gpus / gpus if gpus else 0)
        load[job.account] += job.size.nodes * share * job.seconds / span
        widest[job.account] = max(widest[job.account], job.size.nodes)
    return lay_out({account: max(math.ceil(load[account] / LOAD), widest[account]) for account in sorted(load)}, gpus, cpus)
