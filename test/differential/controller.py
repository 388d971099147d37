"""One throwaway slurmctld, and the ways to look at it.

Its nodes are powered-down cloud nodes that nothing powers up. Slurm allocates, preempts and frees them
as any others, but at once and with no slurmd, so only the order of the scheduler's passes decides
what happens, and no race between nodes.
"""
import collections
import itertools
import os
import pathlib
import pwd
import re
import shutil
import signal
import subprocess
import time

LAB = pathlib.Path("/run/lab")
ports = itertools.count(20000)

Job = collections.namedtuple("Job", "state nodes nice submitted eligible accrues")


class Broken(Exception):
    """The test could not do its part, so it has no verdict."""


def require(condition, message):
    if not condition:
        raise Broken(message)


def eventually(condition, what):
    deadline = time.monotonic() + 60
    while not condition():
        require(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(0.1)


def tasks_in(text):
    """The tasks of an array that Slurm writes as 0,2-4%1."""
    for first, last, step in re.findall(r"(\d+)(?:-(\d+))?(?::(\d+))?", text.partition("%")[0]):
        yield from range(int(first), int(last or first) + 1, int(step or 1))


class Controller:
    def __init__(self, name, site_lines, gres_lines):
        port = next(ports)
        self.folder = LAB / str(port)
        self.state = self.folder / "state"
        self.state.mkdir(parents=True)
        shutil.chown(self.state, "slurm")
        self.env = {"PATH": os.environ["PATH"], "SLURM_CONF": f"{self.folder}/slurm.conf"}
        self.processes, self.client, self.log, self.unread = [], None, None, ""
        self.ids = {}  # by the job's name, which is the same on both clusters
        self.starts, self.preemptions = [], []  # as Slurm names the jobs
        self.passes, self.is_flooded = 0, False
        self.lines = [
            f"ClusterName={name}", "SlurmctldHost=lab(127.0.0.1)", f"SlurmctldPort={port}", "SlurmUser=slurm",
            f"StateSaveLocation={self.state}", f"SlurmctldPidFile={self.state}/pid",
            f"SlurmctldLogFile={self.state}/log", "ProctrackType=proctrack/linuxproc", "TaskPlugin=task/none",
            "MpiDefault=none", "MailProg=/bin/true", "PrivateData=cloud", "MinJobAge=3600",
            "SlurmctldDebug=debug",  # for the scheduler's passes
            # A requeued job waits for this long, so it comes back only when the script says so.
            "AuthInfo=cred_expire=7200",
            # With no slurmd and no epilog to wait for, 22.05 leaves a requeue half done.
            "EpilogSlurmctld=/bin/true", *site_lines]
        self.write_conf()
        (self.folder / "gres.conf").write_text("\n".join(gres_lines) + "\n")

    def write_conf(self, message_timeout=60):
        (self.folder / "slurm.conf").write_text("\n".join([*self.lines, f"MessageTimeout={message_timeout}", ""]))

    def spawn(self, *command, **options):
        self.processes.append(subprocess.Popen(command, env=self.env, cwd="/", start_new_session=True, **options))
        return self.processes[-1]

    def start(self):
        daemon = self.spawn("slurmctld", "-D", "-i", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        log = self.state / "log"

        def is_up():
            text = log.read_text() if log.exists() else ""
            require(daemon.poll() is None, f"slurmctld ended:\n{text[-2000:]}")
            return "Running as primary controller" in text

        eventually(is_up, "slurmctld")
        self.log = log.open()
        self.client = self.spawn(LAB / "client", text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def close(self):
        for process in reversed(self.processes):
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
        if self.log:
            self.log.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def as_user(self, user):
        """Options for subprocess."""
        entry = pwd.getpwnam(user)
        return {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": []}

    def attempt(self, user, *command):
        return subprocess.run(command, env=self.env, cwd="/", text=True, capture_output=True, check=False,
                              **self.as_user(user))

    def run(self, *command, user="root"):
        done = self.attempt(user, *command)
        require(done.returncode == 0, f"{' '.join(command)}: {done.stderr[-2000:]}")
        return done.stdout

    def ask(self, *words):
        """One request to client.c. Gives the words of each line of its answer."""
        print(*words, file=self.client.stdin, flush=True)
        lines = []
        while (line := self.client.stdout.readline()) != "ok\n":
            require(line and not line.startswith("failed"), f"client {words}: {line}")
            lines.append(line.split())
        return lines

    def updates(self):
        return int(self.ask("updates")[0][0])

    def jobs_of(self, users):
        """Those in `ids`, by name, with an entry such as j3_1 for each task of an array."""
        jobs = {}
        # One request is cheaper than one for each user, unless it would bring the floods too.
        for whose in [pwd.getpwnam(user).pw_uid for user in users] if self.is_flooded else ["all"]:
            for name, tasks, state, nodes, *numbers in self.ask("jobs", whose):
                if name not in self.ids:
                    continue
                job = Job(state, nodes if state in ("running", "suspended") else "", *map(int, numbers))
                jobs.update({name: job} if tasks == "-" else {f"{name}_{task}": job for task in tasks_in(tasks)})
        return jobs

    def name_of(self, slurms_name):
        number, mark, task = slurms_name.partition("_")
        return next((name + mark + task for name, each in self.ids.items() if each == number),
                    f"another team's job {slurms_name}")

    def id_of(self, name):
        job, mark, task = name.partition("_")
        return self.ids[job] + mark + task

    def last_deeds(self):
        lines = re.findall(r"^\[\S+T(\S+)\] (.*(?:Running job sch|Allocate|preempt|[Rr]equeue|KILL_JOB|nice|excl|exc_).*)",
                           (self.state / "log").read_text(), re.MULTILINE)
        return [" ".join(line) for line in lines[-40:]]

    def read_log(self):
        """Only the log has the order of the starts within a second, and reading it costs no RPC."""
        text, _, self.unread = (self.unread + self.log.read()).rpartition("\n")
        # That is logged as a pass begins, under a lock for which any later look at the queue has to wait.
        self.passes += text.count("Running job scheduler")
        self.starts += re.findall(r"(?:Allocate|Started) JobId=([\d_]+)", text)
        self.preemptions += re.findall(r"preempted JobId=([\d_]+)\S* ha[sd] ", text)
        self.preemptions += re.findall(r"gang: suspending JobId=([\d_]+)[()\d]*$", text, re.MULTILINE)
