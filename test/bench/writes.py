"""The slowest submits, at rest and while reservectl writes without pause."""
import itertools
import os
import statistics
import threading

import accounting
import contenders
import report
from controller import CPUS, require
from shapes import Shape, uid

ROUNDS, SUBMITS = 3, 300


class Administrator(threading.Thread):
    """Repeats commands of reservectl."""

    def __init__(self, controller, commands):
        super().__init__()
        self.controller, self.commands = controller, commands
        self.done, self.failure, self.wanted = 0, None, bool(commands)

    def run(self):
        os.sched_setaffinity(0, CPUS[:1])  # this thread and its commands get a CPU of their own
        try:
            while self.wanted:
                for command in self.commands:
                    self.controller.run("reservectl", *command.split())
                    self.done += 1
        except SystemExit as failure:
            self.failure = failure


def submit_for_a_while(controller):
    """The (seconds that the client waited, seconds of slurmctld's CPU) of each submit."""
    samples = []
    for team in itertools.islice(itertools.cycle(controller.shape.submitters), SUBMITS):
        before = controller.cpu()
        worked, seconds, cause = controller.try_call("hold", uid(team), "all")
        require(worked, f"a submit failed: {cause}")
        samples.append((seconds, controller.cpu() - before))
    return samples


def run(options):
    shape = Shape(options.largest, options.shapes[0])
    spare = shape.names[shape.unreserved[-1]]
    # A sync with nothing to do shows how much of the delay is Slurm answering our questions.
    phases = {"at rest": [], "while syncing": ["sync"],
              "while writing": [f"reserve team1 {spare}", f"release team1 {spare}"]}
    samples, commands = {name: [] for name in phases}, dict.fromkeys(phases, 0)
    with contenders.set_up_ours(accounting.AccountedController(shape), "node_list") as controller:
        accounting.wait_for_quiet()
        for name in list(phases) * ROUNDS:
            for team in shape.submitters:
                controller.call("hold", uid(team), "all")  # takes in the last write
            administrator = Administrator(controller, phases[name])
            administrator.start()
            try:
                samples[name] += submit_for_a_while(controller)
            finally:
                administrator.wanted = False
                administrator.join()
            require(not administrator.failure, administrator.failure)
            commands[name] += administrator.done
        contenders.check_confinement(controller)

    def milliseconds(name, column, percentile):
        return statistics.quantiles([row[column] for row in samples[name]], n=100)[percentile - 1] * 1e3

    report.table(f"{ROUNDS * SUBMITS:,} submits each, in ms",
                 ["", "Commands", *(f"{what} p{n}" for what in ("Wait", "CPU") for n in (50, 90, 99))],
                 [[name, commands[name], *(report.number(milliseconds(name, column, n))
                           for column in (0, 1) for n in (50, 90, 99))] for name in samples])
    report.target("Submit p99 while `reservectl` writes, with no failure", "at most", 1.5,
                  [milliseconds("while writing", 1, 99) / milliseconds("at rest", 1, 99)])
