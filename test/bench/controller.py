"""Throwaway slurmctlds, several at once, inside test/support/sandbox."""
import itertools
import os
import pathlib
import re
import shutil
import subprocess
import time

from shapes import uid

LAB = pathlib.Path("/run/bench")
PROGRAMS = pathlib.Path(os.environ["RESERVE_SANDBOX"]) / "bin"
CPUS = sorted(os.sched_getaffinity(0))
ports = itertools.count(7000)


def require(condition, message):
    if not condition:
        raise SystemExit(f"bench: {message}")


def eventually(condition, what, patience=120):
    deadline = time.monotonic() + patience
    while not condition():
        require(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(0.02)


def prepare_sandbox(teams):
    # Waking another CPU can cost more than a whole submit, and varies with what else runs there.
    os.sched_setaffinity(0, CPUS[-1:])
    with open("/etc/passwd", "a") as users, open("/etc/group", "a") as groups:
        for team in range(teams):
            print(f"user{team}:x:{uid(team)}:{uid(team)}::/:/bin/sh", file=users)
            print(f"team{team}:x:{uid(team)}:", file=groups)
    LAB.mkdir()
    os.mkdir("/run/munge")
    key = LAB / "munge.key"
    key.write_bytes(os.urandom(128))
    key.chmod(0o400)
    subprocess.run(["munged", "--force", f"--key-file={key}", f"--log-file={LAB}/munged.log",
                    f"--seed-file={LAB}/munge.seed"], check=True)


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", pathlib.Path("/proc/cpuinfo").read_text())
    slurm = subprocess.check_output(["slurmctld", "-V"], text=True).strip()
    return f"{slurm}, {os.cpu_count()} CPUs ({model[1] if model else os.uname().machine})"


def cpu_seconds_of(pid):
    """Of all the threads that the process has had: the clock of clock_getcpuclockid(3)."""
    return time.clock_gettime(~pid << 3 | 2)


def cpu_seconds_of_everything():
    """Of every process that the sandbox has had, but this one."""
    ticks = 0
    for stat in pathlib.Path("/proc").glob("[0-9]*/stat"):
        try:
            ticks += sum(map(int, stat.read_text().rpartition(")")[2].split()[11:15]))
        except OSError:
            continue
    return ticks / os.sysconf("SC_CLK_TCK") - time.process_time()


class Controller:
    """The nodes are powered-down cloud nodes, which Slurm allocates but never pings."""

    def __init__(self, shape, folder=None):
        port = next(ports)
        self.shape, self.port = shape, port
        self.folder = pathlib.Path(folder or LAB / str(port))
        self.state = LAB / f"{port}-state"
        self.folder.mkdir(exist_ok=True)
        self.state.mkdir()
        shutil.chown(self.state, "slurm")
        self.env = {**os.environ, "SLURM_CONF": f"{self.folder}/slurm.conf"}
        self.daemon = self.client = None
        self.conf = [
            "ClusterName=lab", "SlurmctldHost=lab(127.0.0.1)", f"SlurmctldPort={port}",
            "SlurmUser=slurm", f"StateSaveLocation={self.state}",
            f"SlurmctldPidFile={self.state}/pid", f"SlurmctldLogFile={self.state}/log",
            "ProctrackType=proctrack/linuxproc", "TaskPlugin=task/none", "MpiDefault=none",
            "MailProg=/bin/true", "SelectType=select/cons_tres", "SelectTypeParameters=CR_CPU",
            "MaxJobCount=1000000", "MessageTimeout=60", "PrivateData=cloud", "SuspendTime=86400",
            "SuspendProgram=/bin/true", "ResumeProgram=/bin/true", "ResumeTimeout=3600",
            f"NodeName={shape.fold(range(shape.size))} NodeAddr=127.0.0.1 CPUs=8 State=CLOUD",
            "PartitionName=all Nodes=ALL Default=YES",
            *(f"PartitionName=tenth{n} Nodes={shape.fold(shape.tenth(n))}" for n in range(10))]

    def write_conf(self):
        (self.folder / "slurm.conf").write_text("\n".join(self.conf) + "\n")

    def start(self):
        self.write_conf()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": self.env}
        log = self.state / "log"
        log.unlink(missing_ok=True)
        self.daemon = subprocess.Popen(["slurmctld", "-D", "-i"], cwd="/", **quiet)

        def is_up():
            text = log.read_text() if log.exists() else ""
            require(self.daemon.poll() is None, f"slurmctld ended:\n{text[-2000:]}")
            return "Running as primary controller" in text

        eventually(is_up, "slurmctld")
        self.run("scontrol", "show", "partition")
        self.client = subprocess.Popen([PROGRAMS / "bench_client"], env=self.env, text=True,
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                       stderr=subprocess.DEVNULL)
        return self

    def stop(self, save_state=False):
        self.client.communicate()
        self.daemon.terminate() if save_state else self.daemon.kill()
        self.daemon.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.state)

    def run(self, *command, **options):
        done = subprocess.run(command, env=self.env, text=True, capture_output=True, **options)
        require(done.returncode == 0, f"{' '.join(command)[:200]}: {done.stderr[-2000:]}")
        return done.stdout

    def try_call(self, *words):
        """One RPC of client.c: whether it worked, its seconds, and its result or the cause."""
        self.client.stdin.write(" ".join(map(str, words)) + "\n")
        self.client.stdin.flush()
        status, nanoseconds, result = self.client.stdout.readline().rstrip("\n").split(" ", 2)
        return status == "ok", int(nanoseconds) / 1e9, result

    def call(self, *words):
        worked, _, result = self.try_call(*words)
        require(worked, f"{words[0]} {words[1]}: {result}")
        return result

    def cpu(self):
        return cpu_seconds_of(self.daemon.pid)

    def resident_megabytes(self):
        pages = int(pathlib.Path(f"/proc/{self.daemon.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGESIZE") / 1e6
