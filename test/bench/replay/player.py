"""Plays the users and the nodes: submits each job at its time, and ends it when it has run for its length."""
import collections
import dataclasses
import datetime
import heapq
import math
import random
import re
import statistics
import sys
import time

from controller import require
from shapes import expand

from .model import Job, Run
from .sites import Site

START = re.compile(r"^\[(\S+)\] .*(Allocate|Started) JobId=(\d+) .*?(?:NodeList=|in \S+ on )(\S+)", re.MULTILINE)
# In seconds of the replay's clock:
WARM_UP = 10  # for the watcher's first sync
LOOK_EVERY = 10
PATIENCE = 900  # with jobs waiting on an empty cluster
MOST_MEAN_LAG = 1
# In real seconds:
PROGRESS_EVERY = 60


@dataclasses.dataclass
class Outcome:
    runs: list[Run]
    lags: list[float]  # how late each submit and each end was sent
    speed: float
    real_seconds: float


def spread(jobs: list[Job]) -> list[Job]:
    """A trace has whole seconds, and Slurm schedules once a second. So every job would come at the same point of that
    cycle, and a contender could gain or lose up to a second on all of them by chance."""
    chance = random.Random(0)
    delays = collections.defaultdict(chance.random)
    return [dataclasses.replace(job, submit=job.submit + delays[int(job.submit)]) for job in jobs]


class Player:
    def __init__(self, site: Site, jobs: list[Job]) -> None:
        self.site, self.controller, self.jobs = site, site.controller, jobs
        self.to_come = collections.deque(spread(jobs))
        self.waiting: dict[str, Job] = {}  # by Slurm's id
        self.running: list[tuple[float, str, Run]] = []  # a heap, by when they are to end
        self.runs: list[Run] = []
        self.lags: list[float] = []
        self.log, self.unread = (self.controller.state / "log").open(errors="replace"), ""
        self.unlogged: set[str] = set()
        self.backfilled = 0  # by the log
        self.zero = site.clock.now() + WARM_UP
        self.last_change = self.next_count = 0.0
        # A start has to be seen before that job is to end.
        self.look_every = max(min(LOOK_EVERY, *(job.seconds for job in jobs)), 1)

    def now(self) -> float:
        return self.site.clock.now() - self.zero

    def note_start(self, moment: str, job_id: str, nodes: str) -> None:
        require(job_id in self.waiting, f"job {job_id} has started twice, so the gate or Slurm has requeued it")
        job = self.waiting.pop(job_id)
        # Slurm cuts the time short, which must not put a start before its submit.
        start = max(datetime.datetime.fromisoformat(moment + "+00:00").timestamp() - self.zero, job.submit)
        run = Run(job, start, start + job.seconds, tuple(int(node[1:]) for node in expand(nodes)))
        require(len(run.nodes) == job.size.nodes, f"job {job_id} asked for {job.size.nodes} nodes, and got {nodes}")
        heapq.heappush(self.running, (run.end, job_id, run))

    def read_log(self) -> None:
        """It has the starts to the millisecond, and reading it costs slurmctld nothing."""
        text, _, self.unread = (self.unread + self.log.read()).rpartition("\n")
        for moment, verb, job_id, nodes in START.findall(text):
            if job_id not in self.unlogged:
                self.backfilled += verb == "Started"
                self.note_start(moment, job_id, nodes)

    def find_unlogged_starts(self) -> None:
        """26.05 logs no start by backfill. The queue is costly to list, so first the count has to show one."""
        backfilled = int(self.controller.call("backfilled", "-"))
        self.read_log()
        if backfilled <= self.backfilled + len(self.unlogged):
            return
        listed = self.controller.run("squeue", "-h", "-tconfiguring,running", "-o%S %A %N")
        self.read_log()
        for moment, job_id, nodes in map(str.split, listed.splitlines()):
            if job_id in self.waiting:
                self.unlogged.add(job_id)
                self.note_start(moment, job_id, nodes)

    def end_next(self) -> None:
        due, job_id, run = heapq.heappop(self.running)
        # Taken before the request, so that no job can seem to start in room that this one still had.
        self.last_change = self.now()
        self.lags.append(self.last_change - due)
        self.runs.append(run._replace(end=self.last_change))
        self.controller.call("end", job_id)

    def submit_next(self) -> None:
        """All that came in the same moment, as the tasks of an array do. They have one lag, the first's."""
        due, self.last_change = self.to_come[0].submit, self.now()
        self.lags.append(self.last_change - due)
        while self.to_come and self.to_come[0].submit == due:
            job = self.to_come.popleft()
            self.waiting[self.site.submit(job)] = job

    def check_progress(self) -> None:
        self.site.check_health()
        if self.waiting and not self.running and self.now() > self.last_change + PATIENCE:
            queue = self.controller.run("squeue", "-o%i %u %D %b %l %r").splitlines()
            require(False, "\n".join([f"{len(self.waiting):,} jobs do not start on an empty cluster:", *queue[:10]]))

    def step(self) -> None:
        self.read_log()
        now = self.now()
        submit = self.to_come[0].submit if self.to_come else math.inf
        end = self.running[0][0] if self.running else math.inf
        if min(submit, end) <= now:
            self.end_next() if end <= submit else self.submit_next()
        elif self.waiting and now >= self.next_count:
            self.next_count = now + LOOK_EVERY
            self.find_unlogged_starts()
            self.check_progress()
        else:
            self.controller.call("sleep", min(submit - now, end - now, self.look_every if self.waiting else math.inf))

    def play(self, name: str, speed: float) -> Outcome:
        began = reported = time.monotonic()
        with self.site.clock.skipping(speed), self.log:
            while len(self.runs) < len(self.jobs):
                self.step()
                if time.monotonic() > reported + PROGRESS_EVERY:
                    reported = time.monotonic()
                    print(f"{name}: at {self.now() / 3600:.2f} hours, {len(self.runs):,} jobs have ended, "
                          f"{len(self.running):,} run and {len(self.waiting):,} wait", file=sys.stderr)
        self.site.check_health()
        lag, real_seconds = statistics.fmean(self.lags), time.monotonic() - began
        require(lag <= MOST_MEAN_LAG, f"{name}: this machine cannot keep up. Submits and ends were {lag:.1f} s late on "
                "average, so the waits would be wrong. Leave it a CPU to itself, or replay less with --from and --until")
        return Outcome(self.runs, self.lags, (self.now() + WARM_UP) / real_seconds, real_seconds)
