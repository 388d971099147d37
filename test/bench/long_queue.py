"""steering: reservation against no plugin, with a long queue from all the teams."""
import itertools
import pathlib
import re
import statistics
import subprocess
import time

import accounting
import contenders
import report
from controller import cpu_seconds_of, require
from shapes import Shape
from stopwatch import cost_of
from submit import hold, interleaved_costs

RESTARTS = 3


def restart_cost(controller):
    """slurmctld's CPU seconds until it answers again."""
    controller.stop(save_state=True)
    return controller.start().cpu()


def fill(controller, jobs):
    """Without the scheduler, which would slow this down."""
    usual = controller.conf
    controller.conf = usual + ["SchedulerParameters=defer,batch_sched_delay=600"]
    restart_cost(controller)
    for team in itertools.islice(itertools.cycle(controller.shape.teams), jobs):
        hold(controller, team)
    controller.conf = usual


def watch_for_a_minute(controller):
    """Its CPU seconds in its first minute, with the first rounds, and its peak megabytes."""
    watcher = subprocess.Popen(["reservectl", "sync", "--watch"], env=controller.env,
                               stdout=subprocess.DEVNULL)
    time.sleep(60)
    used = cpu_seconds_of(watcher.pid)
    peak = re.search(r"VmHWM:\s*(\d+)", pathlib.Path(f"/proc/{watcher.pid}/status").read_text())
    watcher.terminate()
    watcher.wait()
    return used, int(peak[1]) * 1024 / 1e6


def run(options):
    shape = Shape(options.largest, options.shapes[0])
    with (accounting.AccountedController(shape, 0).start() as bare,
          contenders.set_up_ours(accounting.AccountedController(shape, 1), "reservation") as ours):
        both = {"no plugin": bare, "reservation": ours}
        for controller in both.values():
            fill(controller, options.queue)
        accounting.wait_for_quiet()
        restarts = [{name: restart_cost(each) for name, each in both.items()} for _ in range(RESTARTS)]
        restart = {name: statistics.median(row[name] for row in restarts) for name in both}
        ours.run("reservectl", "sync")  # a restart drops the nodes' features
        for controller, team in itertools.product(both.values(), shape.teams):
            hold(controller, team)  # warms the caches
        submit = interleaved_costs({name: (each, False) for name, each in both.items()}, shape.teams, 200)
        memory = {name: each.resident_megabytes() for name, each in both.items()}

        queue = ours.run("squeue", "-h", "-o", "%u %v").splitlines()
        require(len(queue) >= options.queue, "jobs were lost in a restart")
        require(set(queue) <= {f"user{team} reservectl-team{team}" for team in shape.teams},
                "a job is outside its team's reservation")
        spare = shape.names[shape.unreserved[-1]]
        accounting.wait_for_quiet()
        write = f"reserve team1 {spare}"
        costs = {words: [] for words in ("sync", write, f"release team1 {spare}")}
        for words in list(costs) * 5:
            costs[words].append(cost_of(lambda: ours.run("reservectl", *words.split())))
        commands = {words: list(map(statistics.median, zip(*each))) for words, each in costs.items()}
        watcher_cpu, watcher_memory = watch_for_a_minute(ours)
        contenders.check_confinement(ours)

    figures = {"submit": (submit, 1.3), "slurmctld's memory": (memory, 1.2), "restart": (restart, 2)}
    report.table(f"{options.queue:,} queued jobs", ["", "Submit, CPU µs", "Memory, MB", "Restart, CPU s"],
                 [[name, *(report.number(row[name]) for row, _ in figures.values())] for name in both])
    report.table("Commands with that queue", ["", "CPU s", "Elapsed s"],
                 [[name, *map(report.number, cost)] for name, cost in commands.items()])
    print(f"\nIn its first minute the watcher took {watcher_cpu:.1f} CPU s "
          f"and at most {watcher_memory:.0f} MB.")
    report.target(f"A write that moves no job, with {options.queue:,} queued", "at most", 0.28,
                  [commands[write][0]], " s")
    for what, (row, limit) in figures.items():
        report.target(f"`steering: reservation`, {options.queue:,} jobs: {what}", "at most", limit,
                      [row["reservation"] / row["no plugin"]])
