"""Reads the jobs in the output of sacct -P."""
from __future__ import annotations

import collections
import datetime
import math
import re

from .model import Job, Size
from .table import Row, Table, count, name

COMMAND = "sacct -a -X -P -S START -E END -o JobID,Account,Submit,Eligible,Start,Elapsed,Timelimit,AllocTRES"
NO_TIME = ("", "unknown", "none")
NO_LIMIT = ("", "unlimited", "partition_limit", "invalid")


def duration(text: str) -> int:
    """Seconds, from any of the forms of sbatch --time."""
    found = re.fullmatch(r"(?:(\d+)-)?(\d+)(?::(\d+))?(?::(\d+))?", text)
    if not found:
        raise ValueError("a length of time, such as 30:00, 4:00:00 or 2-00:00:00")
    days, *parts = found.groups()
    if days is None and parts[2] is None:  # it begins with the minutes
        parts = [None, *parts[:2]]
    return sum(int(part or 0) * unit for part, unit in zip([days, *parts], (86400, 3600, 60, 1)))


def moment(text: str) -> float | None:
    if text.lower() in NO_TIME:
        return None
    if text.isdecimal():  # SLURM_TIME_FORMAT=%s
        return int(text)
    try:
        parsed = datetime.datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("a time such as 2026-03-01T14:30:00, which sacct gives without SLURM_TIME_FORMAT") from None
    # sacct names no zone, and this machine's need not be the site's.
    return parsed.replace(tzinfo=parsed.tzinfo or datetime.timezone.utc).timestamp()


def minutes(text: str) -> int | None:
    return None if text.lower() in NO_LIMIT else math.ceil(duration(text) / 60) or None


def amount(text: str) -> int:
    """sacct writes 2048 as 2K."""
    return round(float(text[:-1]) * 1024) if re.fullmatch(r"\d+(\.\d+)?K", text) else count(text)


def size(text: str) -> Size:
    """A job whose nodes have unequal shares gets the largest on each."""
    try:
        tres = dict(item.split("=") for item in text.split(","))
        # Where a site counts GPUs by type too, the plain count is their sum.
        gpus = (amount(tres["gres/gpu"]) if "gres/gpu" in tres
                else sum(amount(value) for key, value in tres.items() if key.startswith("gres/gpu:")))
        nodes, cpus = max(amount(tres.get("node", "1")), 1), max(amount(tres["cpu"]), 1)
    except (KeyError, ValueError):
        raise ValueError("a list such as cpu=8,gres/gpu=2,node=1") from None
    return Size(nodes, math.ceil(gpus / nodes), math.ceil(cpus / nodes))


def seconds_run(row: Row) -> float | None:
    """None if the job still ran, and the row does not say for how long it had."""
    start = row.read(moment, "Start")
    if start is None and "start" in row.cells:
        return 0
    # These are right across a change of the clocks, and leave out the time for which a job was suspended.
    if row.text("ElapsedRaw"):
        return row.read(count, "ElapsedRaw")
    if row.text("Elapsed") or start is None:
        return row.read(duration, "Elapsed")
    end = row.read(moment, "End")
    if end is not None and end < start:
        raise row.error("End is before Start. If the clocks changed meanwhile, add the column Elapsed")
    return None if end is None else end - start


def read_jobs(table: Table, left_out: collections.Counter[str]) -> list[Job]:
    for columns in (["JobID", "JobIDRaw"], ["Account"], ["Submit"], ["Timelimit", "TimelimitRaw"],
                    ["AllocTRES", "ReqTRES"], ["Elapsed", "ElapsedRaw", "End"], ["Elapsed", "ElapsedRaw", "Start"]):
        table.require(*columns)
    jobs = {}
    for row in table.rows():
        job_id = row.read(name, "JobID", "JobIDRaw")
        if "." in job_id:  # a step
            continue
        seconds = seconds_run(row)
        if not seconds:
            left_out["still ran" if seconds is None else "never ran, or for less than a second"] += 1
            continue
        submit = row.read(moment, "Submit")
        if submit is None:
            raise row.error("the job ran, but has no Submit time")
        limit = row.read(minutes, "Timelimit", "TimelimitRaw")
        # A requeued job has a row for each run, with its own Submit. Joined outputs repeat a row.
        jobs[job_id, submit] = Job(
            account=row.read(name, "Account"),
            # Until it was eligible it waited for a dependency, a begin time or a release, and not for nodes.
            submit=max(submit, row.read(moment, "Eligible") or 0),
            # Slurm takes some seconds to end a job at its limit.
            seconds=min(seconds, 60 * limit) if limit else seconds,
            limit=limit, size=row.read(size, "AllocTRES", "ReqTRES"))
    return list(jobs.values())
