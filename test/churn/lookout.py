"""Holds the queue against the oracle's rule 8, while the rules rest."""

import time

import oracle
from cluster import DATABASE, NODES, jobs_delayed_by_a_requeue, jobs_in, nodes_that_lost_their_gpus, run

# Half of the time between two runs of backfill, which would hide a fault.
PATIENCE = 15


class Lookout:
    def __init__(self, unwanted, counts):
        self.unwanted, self.counts = unwanted, counts
        self.faults = []
        self.lost_gpus = set()

    def queue(self):
        """An srun's options are not known, so it counts as wanting no node."""
        excused = jobs_delayed_by_a_requeue()
        return [oracle.Waiting(label, user, int(priority), int(nodes), self.unwanted.get(label.split("_")[0], NODES))
                for label, user, priority, nodes, partition, reason, *_ in jobs_in("pending", "%i %u %Q %D %P %r")
                if partition != "scavenger" and label not in excused and not reason.startswith(("JobH", "launch", "job"))]

    def idle_nodes(self):
        taken = run("squeue", "-h", "-t", "running,configuring,completing", "-o", "%N").stdout.split()
        if lost := nodes_that_lost_their_gpus():
            self.lost_gpus |= lost
            self.counts["nodes whose GPUs Slurm lost in a restart"] = len(self.lost_gpus)
        return set(NODES).difference(lost, *map(oracle.expand, taken))

    def wait_for_the_queue(self, writes):
        """Until each job that has an idle node now has started, or that node has got another."""
        era = oracle.read_history(DATABASE, writes)[-1]

        def look():
            return oracle.kept_waiting(self.queue(), NODES, self.idle_nodes(), era, time.time())

        pairs, deadline = look(), time.time() + PATIENCE
        self.counts["waits checked"] += len({job for job, _ in pairs})
        while pairs and time.time() < deadline:
            time.sleep(0.2)
            pairs &= look()
        for job, node in dict(pairs).items():
            self.faults.append(f"# job {job} waits while {node} is idle\n" + run("reservectl", "why", job).stdout
                               + run("squeue", "-o", "%i %u %P %T %r %Q %y %D %N %v %x").stdout)
