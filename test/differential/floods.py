"""What the other teams run and queue on our cluster. None of it ever starts or ends during the script."""
import pwd

from controller import eventually

TOP = ["sbatch", "--uid=carol", "--gid=speech", "--priority=TOP", "--mem=100", "-t60", "--wrap=true"]


class Floods:
    def __init__(self, chance, site):
        self.site = site
        likelihoods = {
            "a TOP job with a later begin time": 0.2,
            "a TOP job": 0.05,
            "700 jobs that wait for a licence": 0.15 * site.licences,
            "jobs at a limit": 0.4 * site.limits,
            "jobs of a QOS that may preempt": 0.25 * (site.preemption == "qos"),
            "jobs of a higher tier": 0.25 * site.tiers,
        }
        self.kinds = ["speech's jobs", "guests' jobs",
                      *(kind for kind, share in likelihoods.items() if chance.random() < share)]
        chance.shuffle(self.kinds)
        self.ids = {}  # by kind, where they can be withdrawn

    def fill_nodes(self, cluster):
        """Leaves room only on ops's node, with a job that takes the last licence and reaches a limit."""
        site = self.site
        safe = ["--mem=100", "-t600", "--wrap=true", *["--qos=steady"] * site.accounting, *["-phigh"] * site.tiers]
        cluster.run("sbatch", "-c8", *safe, user="carol")
        cluster.run("sbatch", "-c8", *safe, user="dave")
        cluster.run("sbatch", *["-Lviewer"] * site.licences, *["-Aops-jobs"] * site.accounting, *safe, user="grace")
        eventually(lambda: cluster.read_log() or len(cluster.starts) == 3, "the other teams' first jobs")
        cluster.starts.clear()

    def queue(self, cluster):
        cluster.is_flooded = True

        def flood(count, user, account="-", licences="-"):
            entry = pwd.getpwnam(user)
            cluster.ask("flood", count, entry.pw_uid, entry.pw_gid, account, licences)

        def few(option):
            return cluster.run("sbatch", "--parsable", "--array=1-3", option, "--mem=100", "-t60", "--wrap=true",
                               user="carol")

        submit = {
            "speech's jobs": lambda: flood(130, "carol"),
            "guests' jobs": lambda: flood(10, "dave"),
            "a TOP job with a later begin time": lambda: cluster.run(*TOP, "--begin=now+1day"),
            "a TOP job": lambda: cluster.run(*TOP, "--parsable"),
            "700 jobs that wait for a licence": lambda: flood(700, "grace", licences="viewer"),
            "jobs at a limit": lambda: flood(40, "grace", account="ops-jobs"),
            "jobs of a QOS that may preempt": lambda: few("--qos=urgent"),
            "jobs of a higher tier": lambda: few("-phigh"),
        }
        for kind in self.kinds:
            if printed := submit[kind]():
                self.ids[kind] = printed.strip()

    def withdraw(self, cluster, kind):
        cluster.run("scancel", self.ids[kind])
        self.kinds.remove(kind)
