"""What a timetable of courses adds to a submit, and what the commands for it take."""
import contextlib
import datetime
import json
import statistics
import time

import contenders
import report
from accounting import ACCOUNTS, AccountedController, sacctmgr, wait_for_quiet
from controller import eventually, require
from shapes import NODES_A_TEAM, Shape, uid
from submit import interleaved_costs

SETTINGS = ["off", "on"]
DAYS = 100


def timetable(shape, students):
    """A daily course for each student, which is on now, with an account that is not their default."""
    start = datetime.datetime.now(datetime.timezone.utc).replace(second=0, microsecond=0, tzinfo=None)
    teams, reservations = [], []
    for number, team in enumerate(students):
        begin = start - datetime.timedelta(minutes=number + 1)
        teams.append({"name": f"course{team}", "accounts": [f"team{ACCOUNTS - 1 - team}"]})
        reservations.append({"team": f"course{team}", "nodes": shape.fold(shape.unreserved[2 * number:][:2]),
                             "repeat": "daily", "zone": "UTC", "start": begin.isoformat(),
                             "end": (begin + datetime.timedelta(hours=4)).isoformat(),
                             "until": (start + datetime.timedelta(days=DAYS)).date().isoformat(),
                             "extra": True, "max_time": "2:00:00"})
    return {"version": 1, "teams": teams, "reservations": reservations}


def start(shape, steering, setting, teams, students):
    controller = AccountedController(shape, SETTINGS.index(setting), teams=teams)
    controller.conf = [line + " DefaultTime=60" if line.startswith("PartitionName") else line
                       for line in controller.conf]
    for team in students:
        sacctmgr("add", "user", f"user{team}", f"account=team{ACCOUNTS - 1 - team}")
    contenders.set_up_ours(controller, steering)
    if setting == "on":
        path = controller.folder / "timetable.yaml"
        path.write_text(json.dumps(timetable(shape, students)))
        controller.run("reservectl", "apply", "-f", str(path))
    return controller


def cost_of_a_refusal(controller, students):
    """More nodes than the student ever has, so that the whole week is searched in vain."""
    samples = []
    for team in students * 5:
        before = controller.cpu()
        worked, _, nodes = controller.try_call("take", uid(team), NODES_A_TEAM + 3, "-")
        require(not worked, f"team{team} got {nodes}")
        samples.append((controller.cpu() - before) * 1e6)
    return statistics.median(samples)


def milliseconds_of(controller, *words):
    began = time.monotonic()
    controller.run("reservectl", *words)
    return (time.monotonic() - began) * 1e3


def time_commands(controller, team):
    course = str(json.loads(controller.run("reservectl", "list", f"course{team}", "--json"))["reservations"][0]["id"])
    return [milliseconds_of(controller, *words) for words in (
        ["weight", controller.shape.names[0], "5"], ["update", course, "--end", "+30"],
        ["team", "rename", f"course{team}", "renamed"], ["nodes"],
        ["nodes", "--free", "--start", "now+30days", "--time", "7-0"])]


def measure(shape, steering, teams):
    students, others = list(shape.submitters[::2]), shape.submitters[1::2]
    with contextlib.ExitStack() as stack:
        entries = {setting: (stack.enter_context(start(shape, steering, setting, teams, students)), False)
                   for setting in SETTINGS}
        wait_for_quiet()
        costs = {kind: interleaved_costs(entries, some, 61) for kind, some in (("other", others), ("student", students))}
        costs["refused"] = {setting: cost_of_a_refusal(entries[setting][0], students) for setting in SETTINGS}
        controller, room = entries["on"][0], shape.names[shape.unreserved[0]]
        require(not controller.try_call("take", uid(others[0]), 1, room)[0], "an outsider got a class's node")
        eventually(lambda: controller.try_call("take", uid(students[0]), 1, room)[0], "the class's node", patience=10)
        return costs, time_commands(controller, students[0])


def run(options):
    shapes = [Shape(size, options.shapes[0]) for size in dict.fromkeys([options.nodes[0], options.largest])]
    results = {(f"{shape.size:,}", steering): measure(shape, steering, len(shapes[-1].teams))
               for shape in shapes for steering in ("node_list", "reservation")}
    report.table("slurmctld's CPU for a submit with no courses and with them, in µs",
                 ["Nodes", "Steering", "Another user: off", "on", "A student: off", "on", "A refusal: off", "on"],
                 [[*key, *(report.number(row[setting]) for row in costs.values() for setting in SETTINGS)]
                  for key, (costs, _) in results.items()])
    report.table("Commands beside those courses, in ms",
                 ["Nodes", "Steering", "weight", "update of a series", "team rename", "nodes", "nodes --free --start"],
                 [[*key, *map(report.number, times)] for key, (_, times) in results.items()])
    report.target("Another user's submit with courses, against without", "at most", 1.15,
                  [costs["other"]["on"] / costs["other"]["off"] for costs, _ in results.values()])
