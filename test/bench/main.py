"""The benchmark inside the sandbox. Start it with test/run bench."""
import argparse
import pathlib
import sys

import controller
import costliest
import courses
import decide
import features
import gate
import long_queue
import manifest
import nodes
import own_qos
import report
import series
import short_jobs
import starts
import steer
import submit
import writes
from shapes import SHAPES

PARTS = {"submit": submit, "costliest": costliest, "decide": decide, "writes": writes, "series": series,
         "steer": steer, "features": features, "manifest": manifest, "gate": gate, "nodes": nodes,
         "queue": long_queue, "starts": starts, "own_qos": own_qos, "short_jobs": short_jobs,
         "courses": courses}


def read_options():
    parser = argparse.ArgumentParser(prog="test/run bench")
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--nodes", type=lambda text: sorted(map(int, text.split(","))),
                        default=[100, 1000, 10000])
    parser.add_argument("--shapes", type=lambda text: text.split(","), default=list(SHAPES))
    parser.add_argument("--queue", type=int, default=100_000)
    parser.add_argument("--behind", type=lambda text: list(map(int, text.split(","))), default=[10_000, 100_000])
    parser.add_argument("--contenders", type=lambda text: text.split(","), default=list(starts.CONTENDERS))
    parser.add_argument("--plot", type=pathlib.Path)
    if "replay" in sys.argv[1:]:
        parser.error("replay has options of its own, so it comes first and with no other part")
    options = parser.parse_args()
    for given, known in (options.parts, PARTS), (options.shapes, SHAPES), (options.contenders, starts.CONTENDERS):
        if not set(given) <= set(known):
            parser.error(f"choose from {', '.join(known)}")
    if not 100 <= options.nodes[0] <= options.nodes[-1] <= 60_000:
        parser.error("--nodes takes sizes from 100 to 60000")
    options.largest = options.nodes[-1]
    return options


def main():
    options = read_options()
    controller.prepare_sandbox(teams=max(options.largest // 20, series.NODES // 20, starts.TEAMS_NEEDED))
    print(controller.describe_machine())
    for name in options.parts or PARTS:
        PARTS[name].run(options)
        print(f"{name} is done, {controller.cpu_seconds_of_everything():.0f} CPU seconds in",
              file=sys.stderr)
    report.table(f"Targets, at {options.largest:,} nodes (the waits at {len(starts.SHAPE.names):,})", ["What", "Target", "Measured", ""],
                 report.targets)


main()
