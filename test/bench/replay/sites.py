"""The contenders: a slurmctld for the trace's cluster, on the replay's clock."""
from __future__ import annotations

import argparse
import functools
import socket
import subprocess
import threading

import contenders
from controller import Controller, require
from shapes import Shape, uid

from .clock import Clock
from .model import Cluster, Job

# Backfill looks at this many jobs by default. Each team gets its share of them, or one long queue would take all.
BACKFILL_DEPTH = 500


@functools.cache
def slurmd_port() -> int:
    """slurmctld tells the nodes of each job's end, although they are down. If it were refused it would try again for
    ten seconds, in threads that slow the clock's keeper. So this hangs up on it."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=socket.SOMAXCONN)

    def hang_up() -> None:
        while True:
            listener.accept()[0].close()

    threading.Thread(target=hang_up, daemon=True).start()
    return listener.getsockname()[1]


class TraceShape(Shape):
    """As elsewhere in the benchmark, team N is a Unix group with one user. The next user is the shared pool's."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster.node_count, "ranges-contiguous")
        self.teams, self.held, self.unreserved = range(len(cluster.held)), list(cluster.held.values()), cluster.unreserved


class Site:
    watcher: subprocess.Popen | None = None

    def __init__(self, cluster: Cluster, options: argparse.Namespace) -> None:
        self.cluster, self.options, self.shape = cluster, options, TraceShape(cluster)
        self.numbers = {team: number for number, team in enumerate([*cluster.held, None])}
        # The watcher looks for slurm.conf in /etc/slurm.
        self.controller = Controller(self.shape, folder="/etc/slurm")
        self.clock = Clock(self.controller.state / "clock")
        self.controller.env.update(self.clock.environment, TZ="UTC")
        # With no power saving nothing waits for the nodes to come up, so a job keeps them until the player ends it.
        replaced = ("Suspend", "Resume", "NodeName", "PartitionName")
        self.controller.conf = [line for line in self.controller.conf if not line.startswith(replaced)] + [
            "AuthType=auth/none",  # MUNGE would be a third of the work, and changes no job's turn
            f"SlurmdPort={slurmd_port()}", "GresTypes=gpu",
            f"NodeName={self.shape.fold(range(self.shape.size))} NodeAddr=127.0.0.1 State=CLOUD "
            f"CPUs={cluster.cpus}" + f" Gres=gpu:{cluster.gpus}" * (cluster.gpus > 0)]

    def scheduler_parameters(self, needed: str) -> str:
        share = max(BACKFILL_DEPTH // len(self.numbers), 10)
        # Of two values for one parameter, Slurm takes the first.
        return "SchedulerParameters=" + ",".join(filter(None, [self.options.scheduler_parameters, needed,
                                                              f"bf_continue,bf_max_job_user={share}"]))

    def partitions_for(self, job: Job) -> list[str]:
        raise NotImplementedError

    def may_borrow(self, job: Job) -> bool:
        return job.is_short(self.options.limit)

    def submit(self, job: Job) -> str:
        return self.controller.call("sized", uid(self.numbers[self.cluster.team_of(job)]), ",".join(self.partitions_for(job)),
                                    *job.size, job.limit or "-")

    def check_health(self) -> None:
        pass

    def close(self) -> None:
        if self.watcher:
            self.watcher.kill()
            self.watcher.wait()
        self.controller.__exit__()


class Partitions(Site):
    """Stock Slurm. A job names its team's partition, that of the unreserved nodes and, if it is short, one of all nodes."""

    def __init__(self, cluster: Cluster, options: argparse.Namespace) -> None:
        super().__init__(cluster, options)
        fold = self.shape.fold
        self.controller.conf += [
            *(f"PartitionName=team{team} Nodes={fold(nodes)} PriorityTier=3" for team, nodes in enumerate(self.shape.held)),
            *([f"PartitionName=pool Nodes={fold(cluster.unreserved)} PriorityTier=2"] if cluster.unreserved else []),
            f"PartitionName=short Nodes=ALL PriorityTier=1 MaxTime={options.limit}",
            self.scheduler_parameters("batch_sched_delay=1,default_queue_depth=1000000")]
        self.controller.start()

    def partitions_for(self, job: Job) -> list[str]:
        suits = {f"team{self.numbers[self.cluster.team_of(job)]}": job.size.nodes <= len(self.cluster.own_nodes(job)),
                 "pool": job.size.nodes <= len(self.cluster.unreserved), "short": self.may_borrow(job)}
        return [partition for partition in suits if suits[partition]]


class OwnNodes(Site):
    """Ours, with one partition, every team on overflow, and the SchedulerParameters that `reservectl setup` prints."""

    def __init__(self, cluster: Cluster, options: argparse.Namespace) -> None:
        super().__init__(cluster, options)
        controller = self.controller
        controller.conf += ["PartitionName=all Nodes=ALL Default=YES", "PrepPlugins=script,reserve"]
        contenders.write_policy(controller, options.steering, more=self.policy())
        controller.write_conf()
        printed = dict(line.partition("=")[::2] for line in controller.run("reservectl", "setup").splitlines())
        controller.conf.append(self.scheduler_parameters(printed["SchedulerParameters"]))
        contenders.set_up_ours(controller, options.steering, more_policy=self.policy())
        self.watchers_log = controller.state / "watcher.log"
        with self.watchers_log.open("w") as log:
            self.watcher = subprocess.Popen(["reservectl", "sync", "--watch"], env=controller.env, stdout=log, stderr=log)

    def policy(self) -> str:
        return "overflow: true\n"

    def partitions_for(self, job: Job) -> list[str]:
        return ["all"]

    def may_borrow(self, job: Job) -> bool:
        return False

    def check_health(self) -> None:
        if self.watcher.poll() is not None:
            require(False, f"the watcher has ended:\n{self.watchers_log.read_text()[-2000:]}")


class ShortJobs(OwnNodes):
    may_borrow = Site.may_borrow

    def policy(self) -> str:
        return super().policy() + f'short_jobs: {{max_time: "{self.options.limit // 60}:{self.options.limit % 60:02}:00"}}\n'


SITES = {"own_nodes": OwnNodes, "short_jobs": ShortJobs, "partitions": Partitions}
