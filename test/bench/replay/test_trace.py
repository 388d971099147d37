"""What is read from each kind of trace. test/cluster/replay.bats runs this."""
from __future__ import annotations

import pathlib
import tempfile
import unittest

from . import sacct, trace
from .model import BadInput, Job, Size
from .options import read_options

SACCT = """\
JobID|JobName|Account|Submit|Eligible|Start|End|Elapsed|Timelimit|AllocTRES
1|"train|vision|2026-03-01T10:00:00|2026-03-01T10:00:00|2026-03-01T10:05:00|2026-03-02T12:05:03|1-02:00:03|2-00:00:00|\
billing=16,cpu=16,gres/gpu:a100=8,gres/gpu=8,gres/gpumem=80G,mem=64G,node=2
1.batch|batch|vision|2026-03-01T10:05:00|2026-03-01T10:05:00|2026-03-01T10:05:00|2026-03-02T12:05:03|1-02:00:03||cpu=8,node=1
2_7|sweep|Speech|2026-03-01T10:00:10|2026-03-01T10:01:00|2026-03-01T10:01:00|2026-03-01T10:31:20|00:30:20|00:30:00|\
cpu=2,gres/gpu:a100=1,gres/gpu:v100=1,node=1
3|cancelled|vision|2026-03-01T10:00:20|Unknown|None|2026-03-01T10:02:00|00:00:00|01:00:00|
4_[1-9]|pending|vision|2026-03-01T10:00:30|2026-03-01T10:00:30|Unknown|Unknown|00:00:00|Partition_Limit|
5+0|running|guests|2026-03-01T10:00:40|2026-03-01T10:00:40|2026-03-01T10:00:41|Unknown|00:10:00|UNLIMITED|cpu=3,node=2
"""
SACCTS_JOBS = [Job("vision", 0, 93603, 2880, Size(2, 4, 8)), Job("guests", 40, 600, None, Size(2, 0, 2)),
               Job("speech", 60, 1800, 30, Size(1, 2, 2))]
PHILLY = "user,num_gpu,submit_time,duration\nvc_b,12,500,1800\nvc_a,1,100,31\nvc_a,0,130,1801\n"
PHILLYS_NODES = "vc,node num\na,1\nb,3"


class TraceTest(unittest.TestCase):
    def load(self, text: str | bytes, *options: str, teams: str | None = None) -> trace.Trace:
        with tempfile.TemporaryDirectory() as folder:
            path = pathlib.Path(folder, "x-jobs.csv")
            path.write_bytes(text.encode() if isinstance(text, str) else text)
            if teams is not None:
                path.with_name("x-nodes.csv").write_text(teams)
            return trace.load(read_options([str(path), *options]))

    def assert_refused(self, pattern: str, text: str | bytes, *options: str, teams: str | None = None) -> None:
        with self.assertRaisesRegex(BadInput, pattern):
            self.load(text, *options, teams=teams)

    def test_sacct(self) -> None:
        loaded = self.load(SACCT)
        self.assertEqual(loaded.jobs, SACCTS_JOBS)
        self.assertEqual(loaded.left_out, {"never ran, or for less than a second": 2})
        self.assertEqual((loaded.cluster.gpus, loaded.cluster.cpus), (4, 8))

    def test_sacct_as_people_save_it(self) -> None:
        lines = SACCT.splitlines()
        for how, text in {"on Windows": "\ufeff" + SACCT.replace("\n", "\r\n"),
                          "with -p": SACCT.replace("\n", "|\n"),
                          "twice": f"\n{SACCT}\n{SACCT}",
                          "in Latin-1": SACCT.replace("sweep", "résumé").encode("latin-1"),
                          "with ReqTRES": SACCT.replace("AllocTRES", "ReqTRES"),
                          "in another order": "\n".join("|".join(line.split("|")[::-1]) for line in lines)}.items():
            with self.subTest(how):
                self.assertEqual(self.load(text).jobs, SACCTS_JOBS)

    def test_sacct_without_elapsed(self) -> None:
        loaded = self.load(SACCT.replace("Elapsed", "Other"))
        self.assertEqual(loaded.jobs, [SACCTS_JOBS[0], SACCTS_JOBS[2]])
        self.assertEqual(loaded.left_out["still ran"], 1)

    def test_sacct_in_raw_numbers(self) -> None:
        loaded = self.load("JobIDRaw|Account|Submit|ElapsedRaw|TimelimitRaw|AllocTRES\n"
                           "7|a|1772359200|90|45|cpu=2K,node=16\n8|a|1772359207|5|1|cpu=1,node=1\n")
        self.assertEqual(loaded.jobs, [Job("a", 0, 90, 45, Size(16, 0, 128)), Job("a", 7, 5, 1, Size(1, 0, 1))])

    def test_lengths_of_time(self) -> None:
        for text, seconds in {"60": 3600, "02:03": 123, "1:02:03": 3723, "1-02": 93600, "1-02:03": 93780,
                              "10-00:00:01": 864001}.items():
            self.assertEqual(sacct.duration(text), seconds, text)

    def test_philly(self) -> None:
        loaded = self.load(PHILLY, teams=PHILLYS_NODES)
        self.assertEqual(loaded.jobs, [Job("a", 0, 31, 2, Size(1, 1, 1)), Job("a", 30, 1801, 61, Size(1, 0, 1)),
                                       Job("b", 400, 1800, 60, Size(3, 4, 1))])
        self.assertEqual([job.is_short(60) for job in loaded.jobs], [True, False, True])
        self.assertEqual(loaded.cluster.held, {"a": range(0, 1), "b": range(1, 4)})

    def test_a_window(self) -> None:
        loaded = self.load(PHILLY, "--from", "0:30", "--until", "6:40", teams=PHILLYS_NODES)
        self.assertEqual(loaded.jobs, [Job("a", 0, 1801, 61, Size(1, 0, 1))])

    def test_teams(self) -> None:
        loaded = self.load(SACCT, teams="team,nodes,accounts\nunreserved,2,\nlab,3,Vision speech\n")
        self.assertEqual([loaded.cluster.team_of(job) for job in loaded.jobs], ["lab", None, "lab"])
        self.assertEqual((loaded.cluster.held, loaded.cluster.unreserved), ({"lab": range(2, 5)}, range(0, 2)))

    def test_teams_to_suit_the_load(self) -> None:
        held = self.load(SACCT).cluster.held
        self.assertEqual({team: len(nodes) for team, nodes in held.items()}, {"guests": 2, "speech": 1, "vision": 3})

    def test_jobs_that_could_never_run(self) -> None:
        loaded = self.load(SACCT, teams="team,nodes\nvision,1\nspeech,1\n")
        self.assertEqual([job.account for job in loaded.jobs], ["speech"])
        self.assertIn("1 that need more nodes than their team holds", loaded.describe())
        self.assertIn("1 that are of accounts that hold no nodes", loaded.describe())

    def test_the_seeded_trace(self) -> None:
        first, again, other = (trace.load(read_options(["--seed", seed])) for seed in "112")
        self.assertEqual(first.jobs, again.jobs)
        self.assertNotEqual(first.jobs, other.jobs)
        self.assertFalse(first.left_out)

    def test_bad_traces(self) -> None:
        self.assert_refused("line 4: Timelimit is 'soon', but must be a length", SACCT.replace("00:30:00", "soon"))
        self.assert_refused("line 2: Submit is '03/01/26'", SACCT.replace("2026-03-01T10:00:00", "03/01/26"))
        self.assert_refused("line 7: AllocTRES is 'cpu=x,node=2'", SACCT.replace("cpu=3", "cpu=x"))
        self.assert_refused("line 4: it has 11 fields, but the header has 10", SACCT.replace("sweep", "a|b"))
        self.assert_refused("no column Timelimit.*sacct -a", SACCT.replace("Timelimit", "Other"))
        self.assert_refused("no column JobID", SACCT.partition("\n")[2])
        self.assert_refused("not text in UTF-8", SACCT.encode("utf-16"))
        self.assert_refused("no header", "")
        self.assert_refused("no job to replay", SACCT.partition("\n")[0])
        self.assert_refused("line 3: duration is '-31'", PHILLY.replace("31", "-31"))
        self.assert_refused("line 2: num_gpu is '1.5'", PHILLY.replace("12", "1.5"))
        self.assert_refused("no job to replay; 3 came before --from", PHILLY, "--from", "1-0")

    def test_bad_teams(self) -> None:
        self.assert_refused("x-nodes.csv, line 2: nodes is 'many'", PHILLY, teams="team,nodes\na,many\n")
        self.assert_refused("line 3: a has a line already", PHILLY, teams="team,nodes\na,1\na,2\n")
        self.assert_refused("line 4: this is the sum", PHILLY, teams="team,nodes\na,1\nb,3\nTotal,4\n")
        self.assert_refused("line 3: the account a is in a already", PHILLY, teams="team,nodes,accounts\na,1,\nb,3,a b\n")
