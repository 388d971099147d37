"""Holds what our cluster has done with the team's jobs against what the stock one has."""
import collections

# `waiting` is the job that stock Slurm has started and ours has not, where that is the difference.
Difference = collections.namedtuple("Difference", "kind text waiting", defaults=[None])
SLACK = 2  # seconds. The two schedulers each look once a second, and not in the same moment.
# A new job that may overflow gets a begin time this far ahead, until its team's nodes have been tried. Where limits
# are not enforced, Slurm may count the job's age from then, and no update can move that.
OVERFLOW_PAUSE = 5


class View:
    """A cluster at one moment."""

    def __init__(self, cluster, users):
        self.jobs = cluster.jobs_of(users)
        cluster.read_log()
        self.starts = [cluster.name_of(each) for each in cluster.starts]
        self.preemptions = collections.Counter(cluster.name_of(each) for each in cluster.preemptions)

    def __eq__(self, other):
        return vars(self) == vars(other)

    def __str__(self):
        def since_submit(moment, job):
            return f"{moment - job.submitted:+}" if moment else "never"

        return "\n".join([
            *(f"{name:7} {job.state:9} {job.nodes:9} nice {job.nice:<8} eligible {since_submit(job.eligible, job):6} "
              f"accrues {since_submit(job.accrues, job)}" for name, job in sorted(self.jobs.items())),
            f"started: {' '.join(self.starts)}", f"preempted: {' '.join(self.preemptions.elements())}"])


def lasting_difference(stock, ours):
    """One that no waiting can mend, once the stock cluster has settled."""
    if wrong := ours.preemptions - stock.preemptions:
        return Difference("wrong preemption", f"we preempted {', '.join(wrong)}, and stock Slurm did not")
    if wrong := collections.Counter(ours.starts) - collections.Counter(stock.starts):
        return Difference("wrong start", f"we started {', '.join(wrong)}, and stock Slurm did not")
    for theirs, own in zip(stock.starts, ours.starts):
        if theirs != own:
            return Difference("wrong order", f"we started {own} where stock Slurm started {theirs}")
    return None


def has_telling_age(name, job, site):
    """Unless limits are enforced, Slurm sets a job's age one pass late, and a task's by when its array was split.

    Age is of no use to a job that has started.
    """
    return not job.nodes and (site.limits or "_" not in name)


def times_agree(field, theirs, own, step_times, site):
    """A time that follows from another job's start or end may be as much later as that was: within its step."""
    first, second = getattr(theirs, field), getattr(own, field)
    if not first or not second:
        return first == second
    pause = OVERFLOW_PAUSE if field == "accrues" and site.team == "overflow" and not site.limits else 0
    if any(-SLACK <= later <= SLACK + pause
           for later in (second - first, (second - own.submitted) - (first - theirs.submitted))):
        return True
    return first > theirs.submitted + SLACK and any(
        began - 1 <= min(first, second) and max(first, second) <= ended for began, ended in step_times)


def difference(stock, ours, step_times, site):
    """The most telling one, or None."""
    if lasting := lasting_difference(stock, ours):
        return lasting
    if missing := stock.starts[len(ours.starts):]:
        return Difference("kept waiting", f"stock Slurm started {missing[0]}, and we did not", missing[0])
    if spared := stock.preemptions - ours.preemptions:
        return Difference("no preemption", f"stock Slurm preempted {', '.join(spared)}, and we did not")
    if only_once := stock.jobs.keys() ^ ours.jobs.keys():
        return Difference("state", f"only one of the clusters still has {', '.join(sorted(only_once))}")
    pairs = [(name, job, ours.jobs[name]) for name, job in sorted(stock.jobs.items())]
    for field in "state", "nodes", "nice", "eligible", "accrues":
        for name, theirs, own in pairs:
            if field == "accrues" and not has_telling_age(name, theirs, site):
                continue
            # A new nice value would release it, so a boost has to end with the release, and is judged then.
            if field == "nice" and own.state == "held" and site.priority == "basic":
                continue
            is_time = field in ("eligible", "accrues")
            if not (times_agree(field, theirs, own, step_times, site) if is_time
                    else getattr(theirs, field) == getattr(own, field)):
                return Difference(field, f"{name} has {field} {getattr(own, field)} with us, "
                                         f"and {getattr(theirs, field)} on stock Slurm")
    return None


def banked_boost(stock, before, after):
    """Of ours, before a release and just after it. A boost that the job then gets afresh has another nice value."""
    for name, job in before.jobs.items():
        now = after.jobs.get(name)
        was_held_with_boost = job.state == "held" and job.nice != stock.jobs[name].nice
        if was_held_with_boost and now and now.state != "held" and now.nice == job.nice:
            return Difference("banked boost", f"{name} was released with the nice value {job.nice} of an earlier boost")
    return None


def too_many_updates(updates, starts, submits, excuses):
    """A start takes a boost and its end, and for an overflow job two moves. A job may be tried once in vain, and
    one whose wait is excused for as long as the test lets it wait."""
    most = 4 * starts + 2 * submits + 10 * excuses + 20
    if updates <= most:
        return None
    return Difference("updates", f"we updated jobs {updates} times, for {starts} starts of {submits} jobs. "
                                 f"The most allowed is {most}")
