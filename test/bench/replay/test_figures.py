"""The figures, for runs that are few enough to work out by hand. test/cluster/replay.bats runs this."""
import unittest

from . import figures, teams
from .model import Job, Run, Size

# a has the nodes 0 and 1, b has 2, and 3 is unreserved.
CLUSTER = teams.lay_out({"a": 2, "b": 1, teams.UNRESERVED: 1}, gpus=4, cpus=8)


def run(account: str, submit: float, start: float, end: float, *nodes: int, gpus: int = 4, cpus: int = 1) -> Run:
    return Run(Job(account, submit, end - start, 60, Size(len(nodes), gpus, cpus)), start, end, nodes)


class FiguresTest(unittest.TestCase):
    def assert_waits(self, runs: list[Run], waits: list[float]) -> None:
        self.assertEqual(figures.waits_for_others("a", runs, CLUSTER), waits)

    def test_mean_and_p95(self) -> None:
        runs = [run("a", 5, 5 + wait, 100, 0) for wait in range(40, 0, -1)]
        self.assertEqual((figures.mean_wait(runs), figures.p95_wait(runs)), (20.5, 38))

    def test_idle_gpus_count_up_to_what_is_wanted(self) -> None:
        self.assertEqual(figures.idle_gpu_hours([run("b", 0, 0, 3600, 2), run("b", 1800, 3600, 9000, 2, gpus=3)], CLUSTER), 1.5)

    def test_wanted_gpus_count_up_to_what_is_idle(self) -> None:
        runs = [run("a", 0, 0, 3600, 0, 1, 2), run("a", 0, 0, 3600, 3, gpus=3), run("a", 0, 3600, 4000, 0, 1)]
        self.assertEqual(figures.idle_gpu_hours(runs, CLUSTER), 1)

    def test_borrowed(self) -> None:
        own = [run("a", 0, 0, 1, 0, 3), run("guests", 0, 0, 1, 3)]
        others = [run("a", 0, 0, 1, 1, 2), run("guests", 0, 0, 1, 0)]
        self.assertEqual(figures.borrowed(own + others, CLUSTER), others)

    def test_a_wait_for_others_ends_with_their_job(self) -> None:
        self.assert_waits([run("b", 0, 0, 100, 0, gpus=1), run("a", 30, 105, 200, 0, 1)], [70])

    def test_a_wait_for_the_teams_own_jobs_does_not_count(self) -> None:
        self.assert_waits([run("a", 0, 0, 80, 1), run("b", 0, 0, 100, 0), run("a", 30, 100, 200, 0, 1)], [0, 20])

    def test_a_wait_beside_enough_room_does_not_count(self) -> None:
        self.assert_waits([run("b", 0, 0, 100, 0, 1, gpus=2), run("a", 30, 90, 200, 0, gpus=2)], [0])

    def test_free_gpus_on_different_nodes_are_no_room(self) -> None:
        self.assert_waits([run("b", 0, 0, 100, 0, 1, gpus=2), run("a", 30, 100, 200, 0, gpus=3)], [70])

    def test_cpus_are_room_too(self) -> None:
        self.assert_waits([run("guests", 0, 0, 100, 0, 1, gpus=0, cpus=8), run("a", 30, 100, 200, 0, gpus=1)], [70])

    def test_a_start_elsewhere_ends_the_wait(self) -> None:
        self.assert_waits([run("b", 0, 0, 100, 0, 1), run("a", 30, 50, 200, 3)], [20])

    def test_waits_add_up_and_each_job_has_its_own(self) -> None:
        runs = [run("b", 0, 0, 100, 0, 1), run("b", 0, 110, 150, 0, 1), run("a", 30, 150, 200, 0), run("a", 120, 150, 200, 1)]
        self.assert_waits(runs, [110, 30])
        self.assertEqual(figures.worst_waits_for_others(runs, CLUSTER), {"a": 110, "b": 0})
