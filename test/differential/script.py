"""What the team does, one step at a time. A step may depend on what the stock cluster has made of the earlier ones."""
import collections

from accounting import LIMITED_ACCOUNTS, LIMITED_QOS, TEAM_USERS

# In a command, {j3} stands for that job's id. `at_start` is a command to run the moment that the new job starts.
Step = collections.namedtuple("Step", "user commands new_job at_start", defaults=[None, None])
SHORT_QUEUE, LONG_QUEUE = 2, 5


def describe(step):
    commands = [" ".join(command) for command in step.commands]
    if step.at_start:
        commands.append(f"as soon as it runs: {' '.join(step.at_start)}")
    return f"{step.user}: {'; '.join(commands)}".replace("{", "").replace("}", "")


def id_for(name):
    job, mark, task = name.partition("_")
    return f"{{{job}}}{mark}{task}"


class Script:
    def __init__(self, chance, site):
        self.chance, self.site = chance, site
        self.owners = {}
        self.choosy = set()  # the jobs that could use only some of the team's nodes

    def sometimes(self, share):
        return self.chance.random() < share

    def scavengers(self):
        """Another team's jobs that run on the team's nodes when the script begins."""
        nodes = [node for node in self.site.nodes if self.site.scavenging and self.sometimes(0.7)]
        return [self.sbatch("dave", [self.site.scavenger_option(), "-w", node.name, f"-c{self.chance.choice([4, 8])}",
                                     self.chance.choice(["--mem=2000", "--mem-per-cpu=900"]),
                                     *["--gres=gpu:2"] * (node.gpus > 0 and self.sometimes(0.5))])
                for node in nodes]

    def next_step(self, jobs):
        """`jobs` are those of the stock cluster."""
        def named(is_wanted):
            return sorted(name for name, job in jobs.items() if is_wanted(job) and self.owner(name) in TEAM_USERS)

        running = named(lambda job: job.state == "running")
        queued = named(lambda job: job.state == "queued")
        held = named(lambda job: job.state == "held")
        postponed = named(lambda job: job.state == "queued" and job.eligible > job.submitted + 3600)
        # Stock Slurm's main scheduler stops the whole partition for a choosy job that waits, and leaves the nodes
        # that it could not use to backfill. Behind a flood that never comes, so we fill those at once, on purpose.
        if choosy := [name for name in queued if name in self.choosy and name not in postponed]:
            return Step(self.owner(choosy[0]), [["scancel", id_for(choosy[0])]])
        # A few jobs should wait most of the time, since only then is there an order to get wrong.
        waiting = len({name.partition("_")[0] for name in queued if name not in postponed})
        choices = [(14 if waiting < SHORT_QUEUE else 6 if waiting < LONG_QUEUE else 1, None, None),
                   (0.5 + 2.5 * waiting, running, [["scancel", "JOB"]]),
                   (0.5 if running else 10, queued, [["scancel", "JOB"]]),
                   (0.7, queued, [["scontrol", "hold", "JOB"]]),
                   (0.4, queued, [["scontrol", "update", "job", "JOB", "Nice=9000"]]),
                   (0.7, running, [["scontrol", "requeuehold", "JOB"]]),
                   (3, postponed, [["scontrol", "update", "job", "JOB", "StartTime=now"]]),
                   (4, held, [["scontrol", "release", "JOB"]])]
        choices = [choice for choice in choices if choice[1] != []]
        _, names, commands = self.chance.choices(choices, [choice[0] for choice in choices])[0]
        if names is None:
            return self.submit(running + queued)
        name = self.chance.choice(names)
        if name in held and jobs[name].eligible > jobs[name].submitted + 3600:
            commands = [["scontrol", "update", "job", "JOB", "StartTime=now"], *commands]
        return Step(self.owner(name), [[id_for(name) if word == "JOB" else word for word in command]
                                       for command in commands])

    def owner(self, name):
        return self.owners[name.partition("_")[0]]

    def sbatch(self, user, options):
        name = f"j{len(self.owners) + 1}"
        self.owners[name] = user
        return Step(user, [["sbatch", "-J", name, f"-t{self.chance.choice([60, 240, 600])}", *options]], name)

    def submit(self, unfinished):
        options = [*self.shape(), *self.terms()]
        is_choosy = "-x" in options or (
            self.site.is_mixed and any(option.startswith(("--gres", "--gpus", "-C")) for option in options))
        timings = {"plain": 14, "--hold": 2, "--begin=now+1day": 0.5, "requeuehold": 2}
        if "GPU" in self.site.default_memory and not any(option.startswith("--mem") for option in options):
            timings["--hold"] = 8  # Slurm then leaves the default out of the job's record
        if not is_choosy:
            timings.update(array=2.5, dependency=2 * bool(unfinished))
        timing = self.chance.choices(list(timings), timings.values())[0]
        if timing == "array":
            options.append("--array=" + self.chance.choice(["0-1", "0-3", "0-3%2"]))
        elif timing == "dependency":
            options.append("--dependency=afterany:" + id_for(self.chance.choice(unfinished).partition("_")[0]))
        elif timing.startswith("--"):
            options.append(timing)
        step = self.sbatch(self.chance.choice(TEAM_USERS), options)
        if is_choosy:
            self.choosy.add(step.new_job)
        if timing == "requeuehold":  # as a user would who tried to keep a boost for later
            return step._replace(at_start=["scontrol", "requeuehold", id_for(step.new_job)])
        return step

    def shape(self):
        choose, node = self.chance.choice, self.chance.choice(self.site.nodes)
        if self.sometimes(0.6 if "GPU" in self.site.default_memory else 0.4):
            options = choose([["--gres=gpu:1"], ["--gres=gpu:1"], ["--gres=gpu:2"], ["--gres=gpu:4"], ["--gpus=3"],
                              [f"--gres=gpu:{self.site.nodes[0].gpu_type}:2"], ["-n2", "--gpus-per-task=1"]])
            options += choose([[], [], ["-c2"], ["--cpus-per-gpu=2"]])
            options += choose([[], [], [], ["--mem-per-gpu=1900"], ["--mem=3000"], ["--mem-per-cpu=900"]])
        else:
            options = choose([["-c1"], ["-c2"], ["-c2"], ["-c3"], ["-c4"], ["-c4"], ["-c6"], ["-c8"], ["-n10"], ["-n3", "-c3"],
                              ["-N2", "--ntasks-per-node=4"], ["--exclusive"]])
            options += choose([[], [], ["--mem=1000"], ["--mem=3000"], ["--mem=6000"], ["--mem-per-cpu=900"]])
            if node.nics and self.sometimes(0.3):
                options.append("--gres=nic:1")
        return options + self.chance.choices([[], ["-w", node.name], ["-x", node.name], ["-C", node.feature]],
                                             [20, 1, 0.5, 1])[0]

    def terms(self):
        site, choose, options = self.site, self.chance.choice, []
        if site.licences and self.sometimes(0.35):
            options.append(f"-Lsolver:{choose([1, 1, 2, 3])}")
        if site.tiers and self.sometimes(0.3):
            options.append(choose(["-phigh", "-phigh", "-pmain,high"]))
        qos = [*LIMITED_QOS * site.limits, *["urgent"] * 3 * site.accounting, *["peers"] * 6 * (site.within == "qos")]
        if qos and self.sometimes(0.4):
            options.append(f"--qos={choose(qos)}")
        if site.limits and self.sometimes(0.6 if site.assoc_limit_stop else 0.3):
            options.append(f"--account={choose(LIMITED_ACCOUNTS)}")
        # Far more than there are jobs, since under priority/basic each job in the queue counts for one.
        if self.sometimes(0.2):
            options.append(f"--nice={choose([3000, 6000])}")
        return options
