"""Users submit and edit jobs while an administrator changes everything, from one seed.

The seed fixes what each of them does; how their actions interleave is up to the machine.
"""

import argparse
import collections
import pathlib
import re
import sys
import threading

import oracle
from administrator import Administrator
from cluster import DATABASE, HOME, SCRIPT, slurmd_logs, tasks_whose_script_vanished, unconfirmed_launches
from lookout import Lookout
from users import Users


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--steering", choices=["node_list", "reservation"])
    parser.add_argument("--mode", choices=["enforce", "audit", "off"], default="enforce")
    parser.add_argument("--no-starter", action="store_true")
    settings = parser.parse_args()
    pathlib.Path("/etc/slurm/reserve.yaml").write_text(
        f"scavenge: {{partitions: [scavenger]}}\nshort_jobs: {{max_time: 1}}\nsteering: {settings.steering}\nmode: {settings.mode}\n")
    (HOME / "job.sh").write_text(SCRIPT)
    (HOME / "job.sh").chmod(0o755)

    counts = collections.Counter()
    users = Users(settings.seed, counts)
    lookout = Lookout(users.unwanted, counts)
    administrator = Administrator(settings.seed, counts, lookout)

    def submit_all():
        users.work(settings.jobs)
        administrator.stop.set()

    administrator.fill_a_node()
    threading.Thread(target=submit_all, daemon=True).start()
    administrator.work()
    administrator.check_more_waits(users)
    administrator.drain_the_queue()
    for srun in users.sruns:
        srun.join()

    controller_log = (HOME / "../state/slurmctld.log").read_text()
    starts = oracle.read_starts(HOME, controller_log, users.short_until)
    wrong = oracle.wrong_starts(starts, oracle.read_history(DATABASE, administrator.writes))
    wrong += oracle.starts_before_the_owner(starts, administrator.blocked)
    counts["starts after an offer of lent nodes"] = sum(start.offered is not None for start in starts)
    gate_log = pathlib.Path(DATABASE + "-gate.log")
    gate_text = gate_log.read_text() if gate_log.exists() else ""
    refused = re.findall(r" refused job (\S+)", gate_text)
    batch_jobs = {task.split("_")[0] for task in users.tasks}
    lost = sorted(users.tasks - {start.task for start in starts})
    node_logs = slurmd_logs()
    # A --no-requeue job is over if Slurm notices its dropped launch before we do.
    missing = re.findall(r"Batch JobId=(\d+) missing from batch node", controller_log)
    dropped = {f"{job}_0" for job in unconfirmed_launches(node_logs).union(missing)}
    for what, tasks in (("--no-requeue jobs that Slurm ended after dropping their launch", dropped),
                        ("jobs whose script slurmd deleted", tasks_whose_script_vanished(controller_log, node_logs))):
        if ended := tasks.intersection(lost):
            counts[what] = len(ended)
            lost = [task for task in lost if task not in ended]
    lost += [job for job in refused if job.split("_")[0] not in batch_jobs]  # an srun cannot be requeued
    counts.update({"batch jobs": len(users.tasks), "starts": len(starts)})
    print("#", ", ".join(f"{count} {what}" for what, count in sorted(counts.items())))
    unchecked = collections.Counter(re.findall(r" unchecked: (.*)", gate_text))
    ungated = oracle.unchecked_starts(starts, controller_log)
    unchecked.update(f"job {start.job} passed no gate" for start in ungated)
    for fault in wrong[:10] + lost[:10] + ungated[:10]:
        job = fault.split("_")[0] if fault in lost else fault.job
        print(*re.findall(rf".*JobId={job}[^\d].*", controller_log)[-20:], sep="\n")
        print(*re.findall(rf".*(?:[Jj]ob |\[|JobId=){job}\b.*", node_logs)[-10:], sep="\n")
        print("#", fault)
    for fault in lookout.faults[:3]:
        print(fault)
    for cause, count in unchecked.most_common():
        print(f"# {count} unchecked: {cause}")
    print(f"# {len(wrong)} wrong-node starts, {len(lost)} lost jobs, {len(lookout.faults)} jobs kept waiting,",
          f"{len(refused)} gate refusals, {sum(unchecked.values())} unchecked starts")
    return 1 if wrong or lost or unchecked or lookout.faults or not counts["waits checked"] else 0


if __name__ == "__main__":
    sys.exit(main())
