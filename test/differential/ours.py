"""Makes a cluster ours, as an administrator would, and asks it why a job waits."""
import json
import pathlib
import re
import subprocess

from controller import eventually

FILE_LOCK = pathlib.Path(__file__).resolve().parent.parent / "support/file-lock"

# Where no boost can be both safe and enough, `why` has to say so. A cause counts only if the site has it.
# cause: what `why` says, and the other teams' jobs that bring it about
EXCUSES = {
    "a higher PriorityTier": (r"higher PriorityTier", "jobs of a higher tier"),
    "a QOS that may preempt": (r"QOS[^.]* may preempt", "jobs of a QOS that may preempt"),
    "a priority set by an administrator": (r"an administrator (has )?set|set by an administrator", "a TOP job"),
    "preemption by priority": (r"WITHIN", None),
}


def start(cluster, site, steering, with_starter):
    database = cluster.state / "db/reserve.db"
    (cluster.folder / "reserve.yaml").write_text(
        "\n".join([f"database: {database}", f"steering: {steering}", *site.policy_lines(), ""]))
    cluster.write_conf(message_timeout=1)  # setup may ask slurmctld for its QOS, and that is not up yet
    for line in cluster.run("reservectl", "setup").splitlines():
        key = line.partition("=")[0]
        if line.startswith("#") or (key == "SchedulerParameters" and not with_starter):
            continue
        replaced = line.split()[0] + " " if key == "PartitionName" else key + "="
        cluster.lines = [each for each in cluster.lines if not each.startswith(replaced)] + [line]
    cluster.write_conf()
    cluster.start()
    manifest = cluster.folder / "manifest.yaml"
    manifest.write_text(json.dumps(site.manifest()))
    cluster.run("reservectl", "apply", "-f", str(manifest))
    if with_starter:
        with open(cluster.folder / "watcher.log", "w") as log:
            cluster.spawn("reservectl", "sync", "--watch", stdout=log, stderr=log, **cluster.as_user("slurm"))
        lock = pathlib.Path(f"{database}-watch")
        eventually(lambda: lock.exists() and subprocess.run([FILE_LOCK, "--held", lock], check=False).returncode == 0,
                   "the watcher")


def why(cluster, name):
    done = cluster.attempt("root", "reservectl", "why", cluster.id_of(name))
    return (done.stdout + done.stderr).strip()


def excuse_in(answer, site, floods):
    """The cause that `why` gave, and the kind of flood that it goes with. None if it gave no true one."""
    for cause, (pattern, kind) in EXCUSES.items():
        if re.search(pattern, " ".join(answer.split())) and (kind in floods.kinds if kind else site.within):
            return cause, kind
    return None
