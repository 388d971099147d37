"""What a seed makes of a site: its nodes, its slurm.conf, and where the team stands in it."""
import collections

import accounting
from controller import LAB

Node = collections.namedtuple("Node", "name memory gpu_type gpus nics feature")
CPUS = 8
# Of the teams speech, ops and guests. Their names keep the team's nodes next to each other in Slurm's order, as
# they are on the stock cluster, which matters to where it puts a job of several nodes.
OTHER_NODES = [Node(name, 8000, "h100", 4, 0, "left") for name in ("busy1", "idle1", "rest1")]


class Site:
    def __init__(self, chance):
        def sometimes(share):
            return chance.random() < share

        first = Node("own1", chance.choice([8000, 12000, 16000]), chance.choice(["h100", "a100"]), 4,
                     chance.choice([0, 1, 2]), "left")
        self.nodes = [first._replace(name=f"own{number}") for number in range(1, chance.randint(2, 3) + 1)]
        self.is_mixed = sometimes(0.3)
        if self.is_mixed:
            self.nodes[1:] = [node._replace(gpu_type=chance.choice(["h100", "a100"]), gpus=chance.choice([0, 2, 4]),
                                            nics=chance.choice([0, 1, 2]), feature=chance.choice(["left", "right"]))
                              for node in self.nodes[1:]]
        self.consumes = chance.choice(["CR_CPU", "CR_CPU_Memory", "CR_CPU_Memory", "CR_Core_Memory"])
        self.threads = 2 if self.consumes == "CR_Core_Memory" and sometimes(0.5) else 1
        self.default_memory = chance.choice(["", "DefMemPerCPU=900", "DefMemPerCPU=1500", "DefMemPerGPU=1800",
                                             "DefMemPerGPU=3000", "DefMemPerNode=2500"])
        self.default_cpus = "DefCpuPerGPU=2" if sometimes(0.2) else ""
        self.defaults_in_partitions = sometimes(0.3)
        self.licences = sometimes(0.6)
        self.bf_licenses = self.licences and sometimes(0.4)
        self.accounting = sometimes(0.7)
        self.limits = self.accounting and sometimes(0.7)
        self.assoc_limit_stop = self.limits and sometimes(0.4)
        self.priority = chance.choice(["basic", "multifactor"])
        self.preemption = chance.choice(["none", "none", "partition_prio", *["qos", "qos"] * self.accounting])
        # To suspend by QOS, jobs must be let share CPUs, and then the other teams' nodes would never be full.
        self.preempt_mode = chance.choice(["REQUEUE", "CANCEL", *["SUSPEND,GANG"] * (self.preemption == "partition_prio")])
        self.within = chance.choice(["", "", "", "", "cluster", "qos"]) if self.preemption == "qos" else ""
        self.tiers = self.preemption == "partition_prio" or sometimes(0.25)
        self.scavenging = self.preemption != "none" and sometimes(0.5)
        self.team = chance.choice(["holder", "holder", "holder", "overflow", "pool"])

    def __str__(self):
        return "\n".join([f"# the team vision is: {self.team}", *self.conf_lines(self.nodes)])

    def conf_lines(self, nodes):
        defaults = [each for each in (self.default_memory, self.default_cpus) if each]
        in_partitions = " ".join(defaults * self.defaults_in_partitions)
        # Backfill and the periodic pass over the whole queue would hide a job that we failed to help.
        scheduler = ["batch_sched_delay=1", "sched_interval=3600", "bf_interval=3600",
                     *["bf_licenses"] * self.bf_licenses, *["assoc_limit_stop"] * self.assoc_limit_stop]
        lines = ["SelectType=select/cons_tres", f"SelectTypeParameters={self.consumes}", "GresTypes=gpu,nic",
                 f"SchedulerParameters={','.join(scheduler)}", f"PriorityType=priority/{self.priority}",
                 *defaults * (not self.defaults_in_partitions), *["Licenses=solver:3,viewer:1"] * self.licences]
        if self.priority == "multifactor":
            # The other factors depend on the clock or the cluster's size, so stock Slurm would differ from itself.
            lines += ["PriorityWeightPartition=100000", "PriorityWeightQOS=20000"]
        if self.accounting:
            lines += [*accounting.SETTINGS, f"AccountingStorageEnforce=associations,qos{',limits' * self.limits}"]
        if self.preemption != "none":
            lines += [f"PreemptType=preempt/{self.preemption}", "SchedulerTimeSlice=7200",
                      f"PreemptMode={self.preempt_mode}{',WITHIN' * (self.within == 'cluster')}"]
        for node in nodes:
            gres = [f"gpu:{node.gpu_type}:{node.gpus}"] * (node.gpus > 0) + [f"nic:{node.nics}"] * (node.nics > 0)
            lines.append(f"NodeName={node.name} State=CLOUD NodeAddr=127.0.0.1 Sockets=1 "
                         f"CoresPerSocket={CPUS // self.threads} ThreadsPerCore={self.threads} "
                         f"RealMemory={node.memory} Feature={node.feature}" + f" Gres={','.join(gres)}" * bool(gres))
        partitions = {"main": "PriorityTier=1 Default=YES"}
        if self.tiers:
            partitions["high"] = "PriorityTier=2"
        if self.scavenging and self.preemption == "partition_prio":
            partitions["scavenger"] = "PriorityTier=0"
        return lines + [f"PartitionName={name} Nodes=ALL {settings} {in_partitions}".rstrip()
                        for name, settings in partitions.items()]

    def gres_lines(self, nodes):
        return [f"NodeName={node.name} Name=gpu Type={node.gpu_type} File={LAB}/dev/nvidia[0-{node.gpus - 1}]"
                for node in nodes if node.gpus] + [
                    f"NodeName={node.name} Name=nic Count={node.nics}" for node in nodes if node.nics]

    def scavenger_option(self):
        return "--qos=spare" if self.preemption == "qos" else "--partition=scavenger"

    def policy_lines(self):
        if not self.scavenging:
            return []
        return ["scavenge: {qos: [spare]}" if self.preemption == "qos" else "scavenge: {partitions: [scavenger]}"]

    def manifest(self):
        held = {"speech": "busy1", "ops": "idle1"}
        held.update({"guests": "rest1"} if self.team == "pool" else {"vision": f"own[1-{len(self.nodes)}]"})
        return {"version": 1, "reservations": [{"team": team, "nodes": nodes} for team, nodes in held.items()],
                "teams": [{"name": "vision", "overflow": True}] * (self.team == "overflow")}
