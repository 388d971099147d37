"""Plays one seed: each step on both clusters, and the next only once they have settled and agree."""
import contextlib
import random
import textwrap
import time

import accounting
import comparison
import ours
from controller import Broken, Controller, require
from floods import Floods
from script import Script, describe
from sites import OTHER_NODES, Site

# Time is counted in passes of the main schedulers, about one a second, so that a busy machine gets more of it.
QUIET_PASSES = 2  # in which nothing may change: one for the watcher to act in, and one for Slurm to follow it
LAST_QUIET_PASSES = 4
PATIENCE = 12  # longer than a boost may last, or the starter's first rest


class Run:
    def __init__(self, seed, options, say):
        self.options, self.say = options, say
        # Apart, so that a change to one generator leaves what the others make of a seed.
        self.site = Site(random.Random(f"site {seed}"))
        self.floods = Floods(random.Random(f"floods {seed}"), self.site)
        self.script = Script(random.Random(f"script {seed}"), self.site)
        self.story, self.step_times, self.excuses = [], [], []
        self.stock = self.rival = self.views = self.difference = None
        self.details, self.is_over = "", False
        self.starts = self.preemptions = self.updates = 0

    def play(self, cluster_name):
        with contextlib.ExitStack() as stack:
            try:
                self.start_clusters(cluster_name, stack)
                self.play_script()
            except Broken as error:
                self.difference = comparison.Difference("broken", str(error))
            if self.difference:
                self.note_details()

    def start_clusters(self, name, stack):
        def controller(suffix, nodes):
            if self.site.accounting:
                accounting.add_cluster(name + suffix)
            made = Controller(name + suffix, self.site.conf_lines(nodes), self.site.gres_lines(nodes))
            return stack.enter_context(contextlib.closing(made))

        self.stock = controller("stock", self.site.nodes)
        self.stock.start()
        if self.options.stock:
            self.rival = controller("rival", self.site.nodes)
            self.rival.start()
        else:
            self.rival = controller("rival", sorted(self.site.nodes + OTHER_NODES))
            ours.start(self.rival, self.site, self.options.steering, not self.options.no_starter)
            self.floods.fill_nodes(self.rival)

    def look(self):
        users = sorted(set(self.script.owners.values()))
        self.views = [comparison.View(self.stock, users), comparison.View(self.rival, users)]

    def play_script(self):
        # slurmctld reads batch_sched_delay only in its first pass, which can take three seconds to come.
        self.await_passes(None, [])
        self.look()
        # Scavengers are never boosted, so they have to start before the floods come.
        for step in self.script.scavengers():
            self.take(step)
        if not self.options.stock:
            self.floods.queue(self.rival)
            self.tell(f"the other teams queue {', '.join(self.floods.kinds)}")
            self.settle(QUIET_PASSES)  # on a busy machine the watcher needs that long to read them
        last_step = len(self.step_times) + self.options.steps
        while len(self.step_times) < last_step and not self.is_over:
            self.take(self.script.next_step(self.views[0].jobs))
        if not self.is_over:
            self.settle(LAST_QUIET_PASSES)

    def tell(self, text):
        self.story.append(text)
        self.say(text)

    def take(self, step):
        if self.is_over:
            return
        self.tell(describe(step))
        self.step_times.append((time.time(), float("inf")))
        for command in step.commands:
            if not self.carry_out(step, command):
                self.step_times.pop()
                return
        if "release" in step.commands[-1]:
            stock, before = self.views
            self.look()
            if found := comparison.banked_boost(stock, before, self.views[1]):
                return self.end(found)
            self.views = [stock, before]
        self.settle(QUIET_PASSES, step)
        self.step_times[-1] = self.step_times[-1][0], time.time()

    def carry_out(self, step, command):
        for cluster in self.stock, self.rival:
            words = [word.format(**cluster.ids) for word in command]
            done = cluster.attempt(step.user, *words, *["--parsable", "--wrap=true"] * bool(step.new_job))
            if done.returncode == 0:
                cluster.ids.update({step.new_job: done.stdout.strip()} if step.new_job else {})
                continue
            if cluster is self.stock:
                require(step.new_job, f"stock Slurm refused {' '.join(words)}: {done.stderr}")
                self.tell(f"  left out, since stock Slurm says: {done.stderr.splitlines()[-1]}")
            else:
                self.end(comparison.Difference("refused", f"only we refused that: {done.stderr.strip()}"))
            return False
        return True

    def await_passes(self, step, lurking):
        """Until each cluster has made a pass. A real node would bring one about by reporting the end of a job."""
        before = {}
        for cluster in self.stock, self.rival:
            cluster.read_log()
            before[cluster] = cluster.passes
            cluster.ask("wake")
        deadline = time.monotonic() + 60
        while any(cluster.passes == passes for cluster, passes in before.items()):
            require(time.monotonic() < deadline, "the main scheduler made no pass")
            time.sleep(0.01 if lurking else 0.1)
            for cluster in before:
                cluster.read_log()
            self.act_at_start(step, lurking)

    def act_at_start(self, step, lurking):
        for cluster in list(lurking):
            if cluster.ids[step.new_job] in cluster.starts:
                lurking.remove(cluster)
                cluster.run(*(word.format(**cluster.ids) for word in step.at_start), user=step.user)

    def settle(self, quiet_passes, step=None):
        lurking = [self.stock, self.rival] if step and step.at_start else []
        views = self.views
        stock_is_quiet_for = rival_is_quiet_for = differs_for = 0
        while not self.is_over:
            self.await_passes(step, lurking)
            if ended := [each.args[0] for each in self.rival.processes if each.poll() is not None]:
                return self.end(comparison.Difference("crash", f"{ended[0]} has ended"))
            self.look()
            stock_is_quiet_for = stock_is_quiet_for + 1 if self.views[0] == views[0] else 0
            has_moved = self.views[1].starts != views[1].starts
            rival_is_quiet_for = 0 if has_moved else rival_is_quiet_for + 1
            views = self.views
            # Such a job is about to be requeued.
            if stock_is_quiet_for == 0 or any(cluster.ids[step.new_job] in cluster.starts for cluster in lurking):
                continue
            found = comparison.difference(*views, self.step_times, self.site)
            differs_for = 0 if has_moved else differs_for + 1
            if not found and max(stock_is_quiet_for, rival_is_quiet_for) >= quiet_passes:
                return self.count()
            if found and (differs_for >= PATIENCE or (stock_is_quiet_for > 1 and comparison.lasting_difference(*views))):
                self.judge(found)
                differs_for = 0

    def count(self):
        self.starts, self.preemptions = len(self.views[0].starts), self.views[0].preemptions.total()
        # The script's own updates are the same on both.
        self.updates = self.rival.updates() - self.stock.updates()
        if found := comparison.too_many_updates(self.updates, self.starts, len(self.stock.ids), len(self.excuses)):
            self.end(found)

    def judge(self, found):
        if not found.waiting or self.options.stock:
            return self.end(found)
        answer = ours.why(self.rival, found.waiting)
        excuse = ours.excuse_in(answer, self.site, self.floods)
        if not excuse:
            return self.end(found._replace(text=f"{found.text}. reservectl why says:\n{answer}"))
        cause, kind = excuse
        self.excuses.append(cause)
        self.tell(f"  {found.waiting} waits, excused by {cause}")
        if kind:
            # With the cause gone the job has to start, and the rest of the script still counts.
            self.floods.withdraw(self.rival, kind)
        else:
            self.end(None)

    def end(self, difference):
        self.difference, self.is_over = difference, True

    def note_details(self):
        parts = {"The site, as the stock cluster has it": self.site, "The script": "\n".join(self.story)}
        if self.views:
            parts.update({"Stock Slurm": self.views[0], "Ours": self.views[1]})
            parts["Our queue"] = self.rival.attempt(
                "root", "squeue", f"--user={','.join(accounting.TEAM_USERS)}", "-o", "%.8i %.4j %.3t %.11Q %P %v %x %r").stdout
        if self.rival and (log := self.rival.folder / "watcher.log").exists():
            parts["The watcher's last lines"] = "\n".join(log.read_text().splitlines()[-10:])
        if self.views:
            parts["What our slurmctld last did"] = "\n".join(self.rival.last_deeds())
        self.details = "\n".join(f"{title}:\n{textwrap.indent(str(text).rstrip(), '  ')}" for title, text in parts.items())
