"""What many long series cost slurmctld: its memory, and the first submit after each write."""
import datetime
import json
import statistics

import contenders
import report
from controller import Controller, require
from shapes import Shape, uid

NODES, SERIES, DAYS, WRITES = 2000, 251, 365, 28


def entries_of_series(shape, first_day):
    """All nodes but the last are shared out, and each series starts at a minute of its own."""
    entries = []
    for number in range(SERIES):
        start = first_day + datetime.timedelta(hours=6, minutes=number)
        nodes = range(number * (NODES - 1) // SERIES, (number + 1) * (NODES - 1) // SERIES)
        entries.append({"team": f"team{number % len(shape.teams)}", "nodes": shape.fold(nodes),
                        "repeat": "daily", "zone": "Europe/Berlin", "start": start.isoformat(),
                        "end": (start + datetime.timedelta(hours=8)).isoformat(),
                        "until": (first_day + datetime.timedelta(days=DAYS - 1)).date().isoformat()})
    return entries


def run(_):
    shape = Shape(NODES, "ranges-contiguous")
    with contenders.set_up_ours(Controller(shape), "node_list") as controller:
        def submit():
            worked, seconds, cause = controller.try_call("hold", uid(0), "all")
            require(worked, f"a submit failed: {cause}")
            return seconds * 1e3

        contenders.check_confinement(controller)
        submit()
        before = controller.resident_megabytes()
        path = controller.folder / "series.yaml"
        today = datetime.datetime.combine(datetime.date.today(), datetime.time())
        entries = entries_of_series(shape, today)
        # In halves, since one manifest may not have so many occurrences.
        for half, options in (entries[:SERIES // 2], ["--prune"]), (entries[SERIES // 2:], []):
            path.write_text(json.dumps({"version": 1, "reservations": half}))
            controller.run("reservectl", "apply", "-f", str(path), *options)
        first, second = [], []
        for number in range(WRITES):
            # Not under mode: enforce, whose sync could have the plugin read the change before we do.
            controller.run("env", f"RESERVE_CONF={quiet_policy(controller)}", "reservectl",
                           "release" if number % 2 else "reserve", "team0", shape.names[-1])
            first.append(submit())
            second.append(submit())
        added = controller.resident_megabytes() - before

    report.table(f"{SERIES} daily series of {DAYS} days on {NODES:,} nodes, over {WRITES} writes",
                 ["MB added to slurmctld", "First submit after a write, ms", "The slowest of those", "Next submit"],
                 [map(report.number, (added, statistics.median(first), max(first), statistics.median(second)))])
    report.target(f"Memory for {SERIES} series on {NODES:,} nodes", "at most", 30, [added], " MB")
    report.target("First submit after a write, with those", "at most", 20, [statistics.median(first)], " ms")


def quiet_policy(controller):
    path = controller.folder / "audit.yaml"
    path.write_text((controller.folder / "reserve.yaml").read_text().replace("mode: enforce", "mode: audit"))
    return path
