"""statement.py CLOCK_FILE DAYS WRAPPER...: runs seeded jobs for so many days of a stepped clock,
then compares each month of reservectl report with the sums of what sacct has.

WRAPPER runs a program by that clock. The watcher would take each step for a stall, so the samples
are those of single syncs, ten minutes apart and on both sides of each change.
"""
import collections
import datetime
import json
import os
import random
import re
import subprocess
import sys
import time

clock_file, days, wrapper = sys.argv[1], int(sys.argv[2]), sys.argv[3:]
STEP = 600
ACCOUNTS = {"alice": "vision", "carol": "speech", "dave": "guests"}
OWNERS = {"gpu1": "vision", "gpu2": "vision", "gpu3": "speech"}


def run(*command):
    done = subprocess.run([*wrapper, *command], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)}: {done.stderr}")
    return done


def set_clock(moment):
    """Never sets it back, since reservectl takes no sample until a clock has caught up again."""
    with open(clock_file) as file:
        offset = max(int(file.read()), moment - int(time.time()))
    with open(clock_file + ".new", "w") as file:
        file.write(f"{offset:+d}")
    os.replace(clock_file + ".new", clock_file)


def local(moment):
    return datetime.datetime.fromtimestamp(moment).strftime("%FT%T")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def start_job(dice):
    """Its id, or None if the node has no room or is not for it."""
    user = dice.choice(list(ACCOUNTS))
    answer = subprocess.run(["salloc", "--no-shell", "--immediate", f"--gres=gpu:{dice.randint(1, 3)}",
                             "-w", f"gpu{dice.randint(1, 4)}", "-p", dice.choice(["main", "scavenger"])],
                            user=user, capture_output=True, text=True, cwd="/")
    return re.search(r"allocation (\d+)", answer.stderr)[1] if answer.returncode == 0 else None


def play(start, end, handovers):
    """Returns the ids of the jobs that ran."""
    dice = random.Random(1)
    ends = collections.defaultdict(list)
    for moment in range(start, end + 1, STEP):
        if moment in handovers:
            set_clock(moment - 3)
            run("reservectl", "sync")
        set_clock(moment)
        run("reservectl", "sync")
        starts = moment < end and dice.random() < max(0.1, 0.5 / days)
        if moment in ends:
            run("scancel", *ends[moment])
            wait_for(lambda: not run("squeue", "-h", "-t", "completing").stdout)
        if starts and (job := start_job(dice)):
            ends[min(end, moment + STEP * dice.randint(1, min(200, 40 * days)))].append(job)
        if starts or moment in ends:
            run("reservectl", "sync")
    return {job for jobs in ends.values() for job in jobs}


def ended_in_sacct(start):
    lines = run("sacct", "-aXnP", "-S", local(start), "-o", "JobID,End").stdout.splitlines()
    return {line.split("|")[0] for line in lines if not line.endswith("Unknown")}


def hours_by_sacct(first, last, holders):
    """GPU-hours by (team, field), and by (team, account, kind) of its borrowers."""
    hours = collections.Counter()
    for line in run("sacct", "-aXnPT", "-S", local(first), "-E", local(last),
                    "-o", "Account,Partition,NodeList,AllocTRES,ElapsedRaw").stdout.splitlines():
        account, partition, node, resources, seconds = line.split("|")
        gpus = re.search(r"gres/gpu=(\d+)", resources)
        used = int(gpus[1]) * int(seconds) / 3600 if gpus else 0
        holder = holders.get(node)
        if holder != account and account != "guests":
            hours[account, "used_elsewhere"] += used
        if holder is not None:
            hours[holder, "used_by_team" if holder == account else "used_by_others"] += used
        if holder not in (None, account):
            hours[holder, account, "scavenger" if partition == "scavenger" else "other"] += used
    for node, holder in holders.items():
        hours[holder, "held"] += 4 * (last - first) / 3600
        if holder != OWNERS[node]:
            hours[OWNERS[node], "on_loan"] += 4 * (last - first) / 3600
    return hours


def hours_by_report(month):
    hours = collections.Counter()
    report = ["reservectl", "report", "--json", "--start", local(month[0]), "--end", local(month[1])]
    for row in json.loads(run(*report).stdout)["usage"]:
        for field in ["held", "used_by_team", "used_by_others", "on_loan", "used_elsewhere"]:
            hours[row["team"], field] += row["gpu_hours"][field]
    for row in json.loads(run(*report, "--borrowers").stdout)["borrowers"]:
        hours[row["team"], row["account"], row["kind"]] += row["gpu_hours"]
    return hours


def main():
    months = [int(datetime.datetime(2026, month, 1).timestamp()) for month in (3, 4, 5, 6)]
    end = months[2] + 12 * 3600
    start = end - days * 86400 + STEP
    loan = (months[2] - days * 4 * 3600, months[2] + 3 * 3600)
    set_clock(start)
    run("reservectl", "reserve", "vision", "gpu[1-2]", "--end", local(end))
    run("reservectl", "reserve", "speech", "gpu3", "--end", local(end))
    run("reservectl", "loan", "gpu2", "--to", "speech", "--start", local(loan[0]), "--end", local(loan[1]))
    jobs = play(start, end, (*loan, end))
    wait_for(lambda: jobs <= ended_in_sacct(start))
    set_clock(end + 45 * 86400)  # by when the hours have been merged into days
    run("reservectl", "reserve", "speech", "gpu3")

    worst, compared = 0, 0
    for month in zip(months, months[1:]):
        bounds = sorted(min(max(each, month[0]), month[1]) for each in (start, *loan, end))
        expected = collections.Counter()
        for part, (first, last) in enumerate(zip(bounds, bounds[1:])):
            if first < last:
                expected += hours_by_sacct(first, last, OWNERS | {"gpu2": "speech"} if part == 1 else OWNERS)
        reported = hours_by_report(month)
        for key in sorted(expected | reported):
            # Slurm's own times are whole seconds, and the clock runs on while a change is made.
            error = abs(reported[key] - expected[key]) / max(expected[key], 1)
            assert error < 0.01, f"{local(month[0])} {key}: {reported[key]}, but sacct has {expected[key]}"
            worst, compared = max(worst, error), compared + 1
    assert compared >= 20, f"only {compared} figures were compared"
    print(f"# {compared} figures over {len(jobs)} jobs; the worst is off by {worst:.3%}")


main()
