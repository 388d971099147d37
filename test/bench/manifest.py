"""Planning a manifest of many teams, with and without one user who is in them all."""
import json

import contenders
import report
from controller import Controller, require
from shapes import Shape
from stopwatch import in_turns


def run(options):
    shape = Shape(options.largest, options.shapes[0])
    few = len(shape.teams)
    with contenders.set_up_ours(Controller(shape), "node_list") as ours:
        def preview(count, everywhere):
            path = ours.folder / f"{count}-{len(everywhere)}.yaml"
            path.write_text(json.dumps({
                "version": 1,
                "teams": [{"name": f"t{team}", "users": [f"user{team % few}", *everywhere]}
                          for team in range(count)],
                "reservations": [{"team": f"t{team}", "nodes": shape.fold(range(4 * team, 4 * team + 4))}
                                 for team in range(count)]}) + "\n")

            def action():
                # A real apply would be mostly slurmctld giving each team's nodes their feature.
                said = ours.run("reservectl", "apply", "-f", str(path), "--dry-run")
                require(f"t{count - 1}" in said, "the preview lacks the last team")

            return action

        ours.run("reservectl", "apply", "-f", "-", "--prune",
                 input="version: 1\nteams: []\nreservations: []\n")
        sizes = few, 4 * few
        costs = in_turns(5, {(count, bool(everywhere)): preview(count, everywhere)
                             for count in sizes for everywhere in ([], ["user0"])})
    report.table("Previewing a manifest, CPU s",
                 ["Teams", "With no user in common", "With one user in every team"],
                 [[f"{count:,}", *(report.number(costs[count, common].cpu) for common in (False, True))]
                  for count in sizes])
    report.target("`apply --dry-run` with one user in every team, against none", "at most", 1.2,
                  [costs[count, True].cpu / costs[count, False].cpu for count in sizes])
