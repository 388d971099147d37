"""Reads a trace with the columns of Microsoft's Philly trace, as the S-Lab System Group publishes it."""
import math

from .model import Job, Size
from .table import Table, count, name

COLUMNS = ("user", "num_gpu", "submit_time", "duration")
GPUS_A_NODE = 4


def job_of(account: str, gpus: int, submit: float, seconds: float, gpus_a_node: int) -> Job:
    """Such a trace has no time limits, so a job asks for twice what it needs. It takes the fewest nodes, and a CPU of each."""
    nodes = max(math.ceil(gpus / gpus_a_node), 1)
    return Job(account, submit, seconds, max(math.ceil(2 * seconds / 60), 1), Size(nodes, math.ceil(gpus / nodes), 1))


def read_jobs(table: Table, gpus_a_node: int) -> list[Job]:
    for column in COLUMNS:
        table.require(column)
    # Its list of nodes names the teams without the prefix.
    return [job_of(row.read(name, "user").removeprefix("vc_"), row.read(count, "num_gpu"),
                   row.read(count, "submit_time"), row.read(count, "duration"), gpus_a_node) for row in table.rows()]
