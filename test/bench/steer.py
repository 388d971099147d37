"""Steering a team's queue again after a resize, against bare updates of as many jobs."""
import itertools
import os
import pty
import signal
import subprocess

import contenders
import report
from controller import require
from shapes import Shape, expand, uid
from stopwatch import in_turns

ROUNDS, JOBS = 15, 1000


def interrupt_at_first_progress(controller, *command):
    ours, theirs = pty.openpty()
    # A benchmark that runs in the background has SIGINT ignored.
    process = subprocess.Popen(["env", "--default-signal=INT", "TERM=xterm", *command],
                               env=controller.env, stderr=theirs, stdout=subprocess.DEVNULL)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        shown = b""
        while f" of {JOBS}".encode() not in shown:
            shown += terminal.read(1000)  # fails if the command ends without showing progress
        process.send_signal(signal.SIGINT)
        require(process.wait() != 0, "the command was not interrupted")


def run(options):
    shape = Shape(options.largest, options.shapes[0])
    extra = shape.unreserved[-1]
    with contenders.no_plugin(shape) as bare, contenders.node_list(shape) as ours:
        jobs = [bare.call("hold", uid(0), "all") for _ in range(JOBS)]
        for _ in range(JOBS):
            ours.call("hold", uid(0), "all")
        lists = itertools.cycle([shape.all_but(shape.held[0] + more) for more in ([extra], [])])
        verbs = itertools.cycle(["reserve", "release"])

        def update_each():
            excluded = next(lists)
            for job in jobs:
                bare.call("exclude", job, excluded)

        def resize():
            ours.run("reservectl", next(verbs), "team0", shape.names[extra])

        def check_lists(nodes):
            found = set(ours.run("squeue", "-h", "-o", "%x").split())
            wanted = set(shape.names) - {shape.names[node] for node in nodes}
            require([set(expand(each)) for each in found] == [wanted], "a job has the wrong list")

        before = bare.cpu(), ours.cpu()
        costs = in_turns(ROUNDS, {"bare updates": update_each, "reservectl": resize})
        in_slurmctld = [(each.cpu() - used) / ROUNDS for each, used in zip((bare, ours), before)]
        check_lists(shape.held[0] + [extra])
        interrupt_at_first_progress(ours, "reservectl", next(verbs), "team0", shape.names[extra])
        ours.run("reservectl", "sync")
        check_lists(shape.held[0])

    report.table(f"Steering {JOBS:,} queued jobs again", ["", "CPU s", "Elapsed s", "slurmctld's CPU s"],
                 [[name, *map(report.number, (*cost, part))]
                  for (name, cost), part in zip(costs.items(), in_slurmctld)])
    report.target("Steering the queue again, against the bare update rate", "at least", 0.9,
                  [costs["bare updates"].cpu / costs["reservectl"].cpu])
