"""What own_qos adds to a submit, on a cluster with 3,000 accounts that enforces limits."""
import contextlib

import contenders
import report
from accounting import AccountedController, cluster_name, sacctmgr, wait_for_quiet
from controller import require
from shapes import Shape
from submit import hold, interleaved_costs

POLICIES = {"off": "", "off again": "", "on": "own_qos: owner\n",
            "overflow, off": "overflow: true\n", "overflow, on": "own_qos: owner\noverflow: true\n"}


def start(shape, steering, number, policy):
    controller = AccountedController(shape, number)
    controller.conf.append("AccountingStorageEnforce=associations,qos,limits")
    controller.conf = [line + " MaxTime=2-0" if line.startswith("PartitionName") else line
                       for line in controller.conf]
    sacctmgr("add", "qos", "owner", "UsageFactor=0", "Flags=PartitionTimeLimit,OverPartQOS", "MaxWall=30-0")
    users = ",".join(f"user{team}" for team in shape.submitters)
    sacctmgr("modify", "user", "where", f"name={users}", f"cluster={cluster_name(number, len(shape.teams))}",
             "set", "QOS+=owner")
    wait_for_quiet()
    contenders.set_up_ours(controller, steering, more_policy=policy)
    jobs = [hold(controller, team) for team in shape.submitters]  # works out each team's list
    qos = controller.run("squeue", "-h", "-j", jobs[-1], "-o", "%q").strip()
    require(qos == ("owner" if "own_qos" in policy else "normal"), f"a job got QOS {qos}")
    return controller


def measure(shape, steering):
    with contextlib.ExitStack() as stack:
        entries = {name: (stack.enter_context(start(shape, steering, number, policy)), False)
                   for number, (name, policy) in enumerate(POLICIES.items())}
        wait_for_quiet()
        return interleaved_costs(entries, shape.submitters, 61)


def run(options):
    costs = {(size, steering): measure(Shape(size, options.shapes[0]), steering)
             for size in dict.fromkeys([options.nodes[0], options.largest])
             for steering in ("node_list", "reservation")}
    report.table("slurmctld's CPU for a submit with own_qos off and on, in µs", ["Nodes", "Steering", *POLICIES],
                 [[f"{size:,}", steering, *map(report.number, row.values())]
                  for (size, steering), row in costs.items()])
    for prefix, who in ("", "a team"), ("overflow, ", "a team with overflow"):
        report.target(f"Submit of {who}, with own_qos against without", "at most", 1.25,
                      [row[prefix + "on"] / row[prefix + "off"] for row in costs.values()])
