"""Plays the trace on each contender in turn, inside the sandbox, and prints the figures."""
import argparse
import csv
import pathlib
import statistics
import sys

import controller
import report

from . import figures
from .model import Run
from .player import Outcome, Player
from .sites import SITES
from .trace import Trace


def save(runs: list[Run], trace: Trace, path: pathlib.Path) -> None:
    holders = trace.cluster.holders()
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([
            ["account", "submit", "start", "end", "limit_minutes", "gpus_a_node", "cpus_a_node", "nodes", "holders"],
            *([run.job.account, *(f"{moment:.3f}" for moment in (run.job.submit, run.start, run.end)), run.job.limit,
               run.job.size.gpus, run.job.size.cpus, " ".join(map(str, run.nodes)),
               " ".join(holders.get(node, "-") for node in run.nodes)] for run in sorted(runs, key=lambda run: run.job.submit))])


def play(name: str, trace: Trace, options: argparse.Namespace) -> Outcome:
    site = SITES[name](trace.cluster, options)
    outcome = Player(site, trace.jobs).play(name, options.speed)
    site.close()
    if options.save:
        save(outcome.runs, trace, options.save / f"{name}.csv")
    for run in figures.borrowed(outcome.runs, trace.cluster):
        controller.require(site.may_borrow(run.job), f"{name}: a job that may not borrow ran on another team's node: {run}")
    print(f"{name} is done after {outcome.real_seconds:,.0f} s, with a mean wait of {figures.mean_wait(outcome.runs):,.1f} s",
          file=sys.stderr)
    return outcome


def print_targets(outcomes: dict[str, Outcome], worst: dict[str, float], limit: int) -> None:
    means = {name: figures.mean_wait(outcome.runs) for name, outcome in outcomes.items()}
    if "own_nodes" in means:
        report.target("Mean wait without short jobs, against with them", "at least", 20, [means["own_nodes"] / means["short_jobs"]])
    if "partitions" in means:
        report.target("Mean wait, against `partitions`", "at most", 1, [means["short_jobs"] / means["partitions"]])
    report.target("An owner's wait for others", "at most", 60 * limit, [round(max(worst.values()))], " s")
    report.table("Targets for `short_jobs`, which are set for the Philly trace", ["What", "Target", "Measured", ""], report.targets)


def run(trace: Trace, options: argparse.Namespace) -> None:
    cluster, number = trace.cluster, report.number
    controller.prepare_sandbox(teams=len(cluster.held) + 1)
    print(controller.describe_machine(), trace.describe(), sep="\n", flush=True)
    outcomes = {name: play(name, trace, options) for name in options.contenders}
    worst = {name: figures.worst_waits_for_others(outcome.runs, cluster) for name, outcome in outcomes.items()}

    report.table(f"Waits, with a limit of {options.limit} minutes and `steering: {options.steering}`",
                 ["", "Mean, s", "p95, s", "GPU-hours idle while jobs waited", "Worst wait for others, s", "Jobs on others' nodes"],
                 [[name, number(figures.mean_wait(each.runs)), number(figures.p95_wait(each.runs)),
                   number(figures.idle_gpu_hours(each.runs, cluster)), f"{max(worst[name].values()):,.0f}",
                   f"{len(figures.borrowed(each.runs, cluster)):,}"] for name, each in outcomes.items()])
    report.table("Each team's worst wait for others, s", ["Team", "Nodes", *outcomes],
                 [[team, len(nodes), *(f"{worst[name][team]:,.0f}" for name in outcomes)] for team, nodes in cluster.held.items()])
    report.table("The replay itself", ["", "Hours played", "Real seconds", "Speed", "Mean lag, s", "Worst lag, s"],
                 [[name, number(max(run.end for run in each.runs) / 3600), number(each.real_seconds), f"{each.speed:,.0f}×",
                   f"{statistics.fmean(each.lags):.3f}", number(max(each.lags))] for name, each in outcomes.items()])
    if "short_jobs" in outcomes:
        print_targets(outcomes, worst["short_jobs"], options.limit)
