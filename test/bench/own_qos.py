"""What own_qos adds to a submit, on a cluster with 3,000 accounts that enforces limits."""
import contextlib

import contenders
import report
from accounting import AccountedController, sacctmgr, wait_for_quiet
from controller import eventually
from shapes import Shape
from submit import hold, interleaved_costs

POLICIES = {"off": "", "on": "own_qos: owner\n"}


def start(shape, steering, setting, teams, overflowing):
    controller = AccountedController(shape, list(POLICIES).index(setting), teams=teams)
    controller.conf.append("AccountingStorageEnforce=associations,qos,limits")
    controller.conf = [line + " MaxTime=2-0" if line.startswith("PartitionName") else line
                       for line in controller.conf]
    sacctmgr("add", "qos", "owner", "UsageFactor=0", "Flags=PartitionTimeLimit,OverPartQOS", "MaxWall=30-0")
    sacctmgr("modify", "user", "where", "name=" + ",".join(f"user{team}" for team in shape.submitters),
             "set", "QOS+=owner")
    contenders.set_up_ours(controller, steering, more_policy=POLICIES[setting],
                           teams=[{"name": f"team{team}", "overflow": True} for team in overflowing])

    def gets_its_qos(team):
        qos = controller.run("squeue", "-h", "-j", hold(controller, team), "-o", "%q").strip()
        return qos == ("owner" if setting == "on" else "normal")

    for team in shape.submitters:  # which also works out each team's list
        eventually(lambda: gets_its_qos(team), f"team{team}'s QOS", patience=10)
    return controller


def measure(shape, steering, teams):
    kinds = {"own nodes only": shape.submitters[::2], "overflow": shape.submitters[1::2]}
    with contextlib.ExitStack() as stack:
        entries = {setting: (stack.enter_context(start(shape, steering, setting, teams, kinds["overflow"])), False)
                   for setting in POLICIES}
        wait_for_quiet()
        return {kind: interleaved_costs(entries, some, 61) for kind, some in kinds.items()}


def run(options):
    shapes = [Shape(size, options.shapes[0]) for size in dict.fromkeys([options.nodes[0], options.largest])]
    costs = {(shape.size, steering, kind): row
             for shape in shapes for steering in ("node_list", "reservation")
             for kind, row in measure(shape, steering, len(shapes[-1].teams)).items()}
    report.table("slurmctld's CPU for a submit with own_qos off and on, in µs",
                 ["Nodes", "Steering", "Team", *POLICIES],
                 [[f"{size:,}", *rest, *map(report.number, row.values())] for (size, *rest), row in costs.items()])
    report.target("Submit with own_qos, against without", "at most", 1.15,
                  [row["on"] / row["off"] for row in costs.values()])
