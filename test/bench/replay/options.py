"""The command line."""
from __future__ import annotations

import argparse
import math
import pathlib
from collections.abc import Callable
from typing import TypeVar

from . import sacct, teams

Value = TypeVar("Value")
CONTENDERS = ["own_nodes", "short_jobs", "partitions"]

DESCRIPTION = f"""\
Plays a history of jobs through a real slurmctld, with and without short jobs. See docs/performance.md.

FILE is the output of

  {sacct.COMMAND}

or a CSV file with the columns user, num_gpu, submit_time and duration. Without it, the jobs are made up.
The file of --teams is CSV too. A team's accounts are the one of its name, unless that column is given:

  team,nodes,accounts
  vision,16,cv-lab robotics
  speech,8,
  {teams.UNRESERVED},4,

TIME is as for sbatch --time: minutes, H:MM:SS or D-HH."""


def explained(parse: Callable[[str], Value]) -> Callable[[str], Value]:
    """argparse shows the text of no other exception."""
    def parse_argument(text: str) -> Value:
        try:
            return parse(text)
        except ValueError as expected:
            raise argparse.ArgumentTypeError(f"{text!r} must be {expected}") from None

    return parse_argument


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ValueError("a whole number from 1 up")
    return int(text)


def whole_minutes(text: str) -> int:
    minutes, seconds = divmod(sacct.duration(text), 60)
    if seconds or not minutes:
        raise ValueError("one or more whole minutes, as Slurm's time limits are")
    return minutes


def contenders(text: str) -> list[str]:
    if not set(text.split(",")) <= set(CONTENDERS):
        raise ValueError(f"some of {','.join(CONTENDERS)}")
    return list(dict.fromkeys(text.split(",")))


def read_options(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="test/run bench replay", description=DESCRIPTION,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("file", nargs="?", type=pathlib.Path, metavar="FILE")
    add("--teams", type=pathlib.Path, metavar="FILE",
        help="who holds how many nodes. Default: NAME-nodes.csv beside NAME-jobs.csv, or else nodes to suit each account's load")
    add("--gpus-per-node", type=explained(positive), metavar="N", help="default: the most that a job in sacct's output had on a node, or else 4")
    add("--cpus-per-node", type=explained(positive), metavar="N", help="default: likewise, or else 32")
    add("--limit", type=explained(whole_minutes), default=60, metavar="TIME", help="the max_time of short jobs. Default: 60")
    add("--from", dest="since", type=explained(sacct.duration), default=0, metavar="TIME",
        help="only the jobs that came at least this long after the first")
    add("--until", type=explained(sacct.duration), default=math.inf, metavar="TIME", help="only those that came sooner than this after it")
    add("--contenders", type=explained(contenders), default=CONTENDERS, metavar="NAME,…", help=f"default: {','.join(CONTENDERS)}")
    add("--steering", choices=["node_list", "reservation"], default="node_list")
    add("--scheduler-parameters", default="", metavar="LIST", help="for every contender, ahead of its own")
    add("--speed", type=explained(positive), default=math.inf, metavar="N", help="at most N times real time. Default: no limit")
    add("--seed", type=int, default=1, help="of the made-up jobs")
    add("--save", type=pathlib.Path, metavar="FOLDER", help="write there when and where each job ran, as CONTENDER.csv")
    add("--dry-run", action="store_true", help="only say what would be replayed")
    return parser.parse_args(arguments)
