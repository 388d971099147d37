"""Runs seeds of the differential test side by side, and reports on them."""
import argparse
import collections
import concurrent.futures
import queue
import sys

from lockstep import Run


def seed_range(text):
    """Such as 7, 1-200 or 3,8-9."""
    ends = [part.partition("-") for part in text.split(",")]
    return [seed for first, _, last in ends for seed in range(int(first), int(last or first) + 1)]


def read_options():
    parser = argparse.ArgumentParser(prog="test/run differential")
    parser.add_argument("--seeds", "--seed", type=seed_range, default="1-8")
    parser.add_argument("--steering", choices=["node_list", "reservation"], default="node_list")
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--at-once", type=int, default=16)
    parser.add_argument("--trace", action="store_true")
    control = parser.add_mutually_exclusive_group()
    control.add_argument("--stock", action="store_true")
    control.add_argument("--no-starter", action="store_true")
    return parser.parse_args()


def report(seed, run, options):
    if run.difference:
        replay = (f"test/run differential --seed {seed} --steering {options.steering} --steps {options.steps} --trace"
                  + " --stock" * options.stock + " --no-starter" * options.no_starter)
        return (f"\nseed {seed}: FAILED, {run.difference.kind}: {run.difference.text}\n{run.details}\n"
                f"To replay it: {replay}\n")
    verdict = f"excused ({', '.join(run.excuses)})" if run.excuses else "the same"
    return f"seed {seed}: {verdict}; {run.starts} starts, {run.preemptions} preemptions, {run.updates} updates"


def counted(things):
    return ", ".join(f"{thing} {count}" for thing, count in collections.Counter(things).most_common()) or "none"


def main():
    options = read_options()
    # The name that was free last is used first, since slurmdbd knows it already.
    cluster_names = queue.LifoQueue()
    for number in range(options.at_once):
        cluster_names.put(f"lab{number}")

    def play(seed):
        def say(text):
            if options.trace:
                print(f"seed {seed}: {text}\n", end="", flush=True)

        run, name = Run(seed, options, say), cluster_names.get()
        try:
            say(f"the site is\n{run.site}")
            run.play(name)
        finally:
            cluster_names.put(name)
        print(report(seed, run, options) + "\n", end="", flush=True)
        return run

    with concurrent.futures.ThreadPoolExecutor(options.at_once) as pool:
        runs = list(pool.map(play, options.seeds))
    failed = [run for run in runs if run.difference]
    excused = [run for run in runs if run.excuses and not run.difference]
    print(f"{len(runs)} seeds under {options.steering}: {len(runs) - len(failed) - len(excused)} the same, "
          f"{len(excused)} excused, {len(failed)} failed\n"
          f"  excuses: {counted(cause for run in excused for cause in run.excuses)}\n"
          f"  failures: {counted(run.difference.kind for run in failed)}\n"
          f"  {sum(run.starts for run in runs)} starts, {sum(run.preemptions for run in runs)} preemptions, "
          f"{sum(run.updates for run in runs)} job updates of ours")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
