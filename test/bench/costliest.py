"""The submits that give the plugin the most to do, against stock Slurm given the same list."""
import statistics

import accounting
import contenders
import report
from shapes import Shape, uid

ROUNDS = 15


def longest(terms, separator, last):
    """As many as fit Slurm's limit for a field."""
    text = last
    for term in terms:
        if len(text) + len(term) < 1024:
            text = term + separator + text
    return text


def cases(shape):
    """Each is a job's partitions, constraint, own excluded nodes and required nodes. No node of the
    team has a feature, so that the plugin has a misfit to explain."""
    many = (f"f{number}" for number in range(1000))
    others = shape.all_but(shape.held[0])
    return {
        "plain": ("all", "-", "-", "-"),
        "a constraint that others' nodes meet": ("all", longest(many, "|", "other"), "-", "-"),
        "one that only the last node meets": ("all", longest(["last"] * 300, "&", "last"), "-", "-"),
        "one that no node meets": ("all", longest((f"f{number}" for number in range(1000)), "&", "other"), "-", "-"),
        "partitions": (longest([f"tenth{n % 10}" for n in range(200)], ",", "all"), "-", "-", "-"),
        "excluding all others' nodes": ("all", "-", others, "-"),
        "excluding them, and a constraint": ("all", "other", others, "-"),
        "requiring all others' nodes": ("all", "-", "-", others),
    }


def with_features(shape, number):
    controller = accounting.AccountedController(shape, number)
    [line] = [line for line in controller.conf if line.startswith("NodeName=")]
    others = sorted(set(range(shape.size)).difference(shape.held[0]))
    every = ",".join(f"f{number}" for number in range(250))
    settings = line.split(" ", 1)[1]
    controller.conf[controller.conf.index(line)] = "\n".join([
        f"NodeName={shape.fold(shape.held[0])} {settings}",
        f"NodeName={shape.fold(others[1:-1])} {settings} Feature=other",
        f"NodeName={shape.fold(others[:1])} {settings} Feature={every}",
        f"NodeName={shape.fold(others[-1:])} {settings} Feature=other,last"])
    return controller


def microseconds(controller, words):
    before = controller.cpu()
    controller.try_call("ask", uid(0), *words)
    return (controller.cpu() - before) * 1e6


def run(options):
    shape = Shape(options.largest, options.shapes[0])
    others, rows = shape.all_but(shape.held[0]), []
    with with_features(shape, 0).start() as stock, contenders.set_up_ours(with_features(shape, 1), "node_list") as ours:
        accounting.wait_for_quiet()
        for name, (partitions, constraint, excluded, required) in cases(shape).items():
            pairs = [(microseconds(stock, (partitions, constraint, others, required)),
                      microseconds(ours, (partitions, constraint, excluded, required))) for _ in range(ROUNDS)]
            theirs, own = map(statistics.median, zip(*pairs))
            rows.append([name, theirs, own, own / theirs])
        contenders.check_confinement(ours)
    report.table("slurmctld's CPU for the costliest submits, in µs", ["", "stock", "node_list", "Ratio"],
                 [[name, *map(report.number, figures)] for name, *figures in rows])
    report.target("The costliest legal submit, against stock Slurm", "at most", 2, [max(row[-1] for row in rows)])
