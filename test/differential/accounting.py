"""The accounts and QOS that every site picks from, in the one slurmdbd that all clusters share.

Each slurmctld counts usage by itself, so clusters that share a QOS do not share its limit.
"""
import functools
import subprocess
import threading

from controller import LAB, require

TEAM_USERS = ["alice", "bob", "frank"]
# account: its parent, users and limits
ACCOUNTS = {
    "vision": ("root", TEAM_USERS, ""),
    "vision-cpus": ("vision", TEAM_USERS, ":GrpTRES=cpu=8"),
    "vision-jobs": ("vision", TEAM_USERS, ":GrpJobs=2"),
    "speech": ("root", ["carol"], ""),
    "guests": ("root", ["dave"], ""),
    "ops": ("root", ["grace"], ""),
    "ops-jobs": ("ops", ["grace"], ":GrpJobs=1"),
}
LIMITED_ACCOUNTS = ["vision-cpus", "vision-jobs"]
QOS = {
    "spare": [],
    "steady": [],  # nothing preempts it
    "one-job": ["MaxJobsPerUser=1", "Priority=10", "Preempt=spare"],
    "few-cpus": ["MaxTRESPerUser=cpu=8", "Priority=10", "Preempt=spare"],
    "few-gpus": ["MaxTRESPerAccount=gres/gpu=4", "Priority=10", "Preempt=spare"],
    "peers": ["PreemptMode=cancel,within", "Priority=10", "Preempt=spare"],
    "urgent": ["Priority=20", "Preempt=normal,spare,one-job,few-cpus,few-gpus,peers"],
}
LIMITED_QOS = ["one-job", "few-cpus", "few-gpus"]
SETTINGS = ["AccountingStorageType=accounting_storage/slurmdbd", "AccountingStorageHost=localhost",
            "AccountingStorageTRES=gres/gpu"]

# Two sacctmgr that add associations at once can deadlock in the database.
one_at_a_time = threading.Lock()


def sacctmgr(*words):
    done = subprocess.run(["sacctmgr", "-i", *words], capture_output=True, text=True, check=False)
    require(done.returncode == 0, f"sacctmgr {' '.join(words)}: {done.stdout}{done.stderr}")


@functools.cache
def add_qos():
    for name, settings in QOS.items():
        sacctmgr("add", "qos", name, *settings)
    sacctmgr("modify", "qos", "normal", "set", "Priority=10", "Preempt=spare")


@functools.cache
def add_cluster(name):
    """That takes most of a second, so one seed after another uses each name."""
    lines = [f"Cluster - '{name}':QOS='normal,{','.join(QOS)}':DefaultQOS='normal'"]
    for account, (parent, users, limits) in ACCOUNTS.items():
        lines += [f"Parent - '{parent}'", f"Account - '{account}'{limits}", f"Parent - '{account}'"]
        lines += [f"User - '{user}':DefaultAccount='{account.split('-')[0]}'" for user in users]
    (LAB / f"{name}.accounts").write_text("\n".join(lines) + "\n")
    with one_at_a_time:
        add_qos()
        sacctmgr("load", str(LAB / f"{name}.accounts"))
