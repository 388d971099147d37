"""The jobs and the cluster that the options ask for."""
from __future__ import annotations

import argparse
import collections
import dataclasses

from . import philly, sacct, seeded, teams
from .model import BadInput, Cluster, Job
from .table import Table

HINT = f"A trace is the output of `{sacct.COMMAND}`, or has the columns {', '.join(philly.COLUMNS)}."
# Where a trace counts no CPUs, there are enough that only the GPUs run out.
AMPLE_CPUS = 32
MOST_NODES = 60_000


@dataclasses.dataclass
class Trace:
    jobs: list[Job]  # in the order of their submits
    cluster: Cluster
    teams_source: str
    left_out: collections.Counter[str]  # by what the jobs did

    def describe(self) -> str:
        cluster = self.cluster
        pooled = sum(cluster.team_of(job) is None for job in self.jobs)
        hours = sum(job.seconds * job.size.nodes * job.size.gpus for job in self.jobs) / 3600
        return "\n".join([
            f"{len(self.jobs):,} jobs of {hours:,.1f} GPU-hours, submitted in {self.jobs[-1].submit / 3600:,.2f} hours."
            + f" {pooled:,} are of accounts that hold no nodes." * (pooled > 0),
            f"{cluster.node_count:,} nodes of {cluster.gpus} GPUs and {cluster.cpus} CPUs, {self.teams_source}: "
            + ", ".join(f"{team} {len(nodes)}" for team, nodes in [*cluster.held.items(), (teams.UNRESERVED, cluster.unreserved)]) + ".",
            *(f"Left out: {number:,} that {cause}." for cause, number in self.left_out.items())])


def read_jobs(options: argparse.Namespace, left_out: collections.Counter[str]) -> tuple[list[Job], int, int]:
    """With the GPUs and CPUs of a node."""
    table = Table(options.file, HINT) if options.file else None
    if table is None or table.has("num_gpu", "submit_time"):
        gpus = options.gpus_per_node or philly.GPUS_A_NODE
        jobs = philly.read_jobs(table, gpus) if table else seeded.make_jobs(options.seed, gpus)
        return jobs, gpus, options.cpus_per_node or max(AMPLE_CPUS, gpus)
    jobs = sacct.read_jobs(table, left_out)
    return (jobs, options.gpus_per_node or max((job.size.gpus for job in jobs), default=0),
            options.cpus_per_node or max((job.size.cpus for job in jobs), default=1))


def find_cluster(options: argparse.Namespace, jobs: list[Job], gpus: int, cpus: int) -> tuple[Cluster, str]:
    path = options.teams
    if not path and options.file and options.file.name.endswith("-jobs.csv"):
        beside = options.file.with_name(options.file.name.removesuffix("jobs.csv") + "nodes.csv")
        path = beside if beside.exists() else None
    if path:
        return teams.read_cluster(path, gpus, cpus), f"from {path.name}"
    if options.file:
        return teams.cluster_for(jobs, gpus, cpus), "made up from each account's load, since there is no --teams"
    return teams.lay_out({**seeded.NODES, teams.UNRESERVED: seeded.UNRESERVED}, gpus, cpus), f"with seed {options.seed}"


def obstacle(job: Job, cluster: Cluster) -> str | None:
    """A job has to be able to run under every contender, and under stock Slurm it cannot span partitions."""
    if job.size.gpus > cluster.gpus or job.size.cpus > cluster.cpus:
        return "need more GPUs or CPUs on a node than it has"
    if job.size.nodes <= max(len(cluster.own_nodes(job)), len(cluster.unreserved)):
        return None
    if cluster.team_of(job) or cluster.unreserved:
        return "need more nodes than their team holds, and than are unreserved"
    return "are of accounts that hold no nodes, while no node is unreserved"


def load(options: argparse.Namespace) -> Trace:
    left_out: collections.Counter[str] = collections.Counter()

    def require_some(jobs: list[Job]) -> list[Job]:
        if not jobs:
            causes = "".join(f"; {number:,} {cause}" for cause, number in left_out.items())
            raise BadInput(f"{options.file or 'the seeded trace'}: there is no job to replay{causes}")
        return jobs

    jobs, gpus, cpus = read_jobs(options, left_out)
    jobs = sorted(require_some(jobs), key=lambda job: job.submit)
    cluster, teams_source = find_cluster(options, jobs, gpus, cpus)
    if cluster.node_count > MOST_NODES:
        raise BadInput(f"the cluster would have {cluster.node_count:,} nodes, and can have {MOST_NODES:,}")
    kept = []
    for job in jobs:
        is_in_window = options.since <= job.submit - jobs[0].submit < options.until
        if cause := obstacle(job, cluster) if is_in_window else "came before --from or after --until":
            left_out[cause] += 1
        else:
            kept.append(job)
    first = require_some(kept)[0].submit
    if not cluster.held:
        raise BadInput("no team holds a node, so there is nothing to compare")
    return Trace([dataclasses.replace(job, submit=job.submit - first) for job in kept], cluster, teams_source, left_out)
