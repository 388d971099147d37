"""What is replayed, and what comes of it. Times are seconds from the first submit, and nodes are numbers."""
from __future__ import annotations

import dataclasses
from typing import NamedTuple


class BadInput(Exception):
    """Its text is for the user."""


class Size(NamedTuple):
    """So many nodes, and on each of them so many GPUs and CPUs."""
    nodes: int
    gpus: int
    cpus: int


@dataclasses.dataclass(frozen=True)
class Job:
    account: str
    submit: float
    seconds: float
    limit: int | None  # whole minutes, as in Slurm
    size: Size

    def is_short(self, limit: int) -> bool:
        return self.limit is not None and self.limit <= limit


@dataclasses.dataclass
class Cluster:
    """All of its nodes are alike."""
    gpus: int
    cpus: int
    held: dict[str, range]  # by team
    unreserved: range
    teams_by_account: dict[str, str]

    @property
    def node_count(self) -> int:
        return sum(map(len, self.held.values())) + len(self.unreserved)

    def team_of(self, job: Job) -> str | None:
        """None for the shared pool."""
        return self.teams_by_account.get(job.account)

    def own_nodes(self, job: Job) -> range:
        team = self.team_of(job)
        return self.held[team] if team else range(0)

    def holders(self) -> dict[int, str]:
        return {node: team for team, nodes in self.held.items() for node in nodes}


class Run(NamedTuple):
    job: Job
    start: float
    end: float
    nodes: tuple[int, ...]

    @property
    def wait(self) -> float:
        return self.start - self.job.submit
