import unittest
from xml.etree import ElementTree

from bench.race.chart import svg
from bench.race.report import Heat, Report, markdown, number
from bench.race.verdict import Result, Target, discrepancy, judge, miscount, summarize

ENDS = [4, 0, 3]
"""The offsets are 0 to 3 and 0 to 2."""
SHARE = Target("share", "rate", "at least", 0.85, ("limit",))
MEMORY = Target("memory", "rss_mib", "at most", 0.25, ("slow", "fast"))


def handled(*offsets):
    return {"records": len(offsets), "offset_sum": sum(offsets)}


def ran(*rates, warm_up=0, **figures):
    lines = [{"records": 1000, "offset_sum": 0, "seconds": 1000 / each, "cpu_seconds": 0.5} for each in rates]
    return summarize([each | figures for each in lines], warm_up)


class Verification(unittest.TestCase):
    whole = handled(0, 1, 2, 3, 0, 1, 2)

    def test_every_record_once_passes(self):
        self.assertIsNone(discrepancy([self.whole, self.whole], 2, ENDS))

    def test_a_lost_record_is_caught_even_at_offset_zero(self):
        lossy = handled(1, 2, 3, 0, 1, 2)
        self.assertEqual(discrepancy([self.whole, lossy], 2, ENDS), "round 1 handled 6 records of 7")

    def test_a_repeat_does_not_hide_a_loss(self):
        self.assertIn("wrong records", discrepancy([handled(0, 1, 1, 3, 0, 1, 2)], 1, ENDS))

    def test_a_missing_round_is_caught(self):
        self.assertEqual(discrepancy([self.whole], 2, ENDS), "it reported 1 rounds of 2")

    def test_a_count_that_skips_or_starts_again_is_caught(self):
        def counts(*values):
            return [(b"k", b"%d" % each) for each in values]

        self.assertIsNone(miscount(counts(1, 2, 1, 2), 2, 4))
        self.assertIn("counted 3 after 1", miscount(counts(1, 3), 1, 2))
        self.assertIn("began to count 2 times", miscount(counts(1, 1), 1, 2))
        self.assertIn("wrote 1 records of 2", miscount(counts(1), 1, 2))


class Judging(unittest.TestCase):
    def test_the_warm_up_is_left_out(self):
        figures = ran(1, 500, 100, 200, warm_up=1).figures
        self.assertEqual((figures["rate"].median, figures["rate"].low, figures["rate"].high), (200, 100, 500))
        self.assertEqual((figures["cpu_us"].median, figures["core_percent"].median), (500, 10))

    def test_a_ratio_is_held_to_its_bound(self):
        self.assertEqual(judge(SHARE, {"troupe": ran(86), "limit": ran(100)}).outcome, "met")
        self.assertEqual(judge(SHARE, {"troupe": ran(84), "limit": ran(100)}).outcome, "missed")

    def test_memory_is_compared_with_that_of_the_faster_peer(self):
        results = {"troupe": ran(9, rss_mib=50), "slow": ran(1, rss_mib=400), "fast": ran(2, rss_mib=100)}
        verdict = judge(MEMORY, results)
        self.assertEqual((verdict.outcome, verdict.value, verdict.rival), ("missed", 0.5, "fast"))

    def test_a_difference_and_a_plain_bound(self):
        results = {"troupe": ran(1, median_ms=0.75), "limit": ran(1, median_ms=0.5)}
        self.assertEqual(judge(Target("", "median_ms", "at most", 0.3, ("limit",), "difference"), results).value, 0.25)
        self.assertEqual(judge(Target("", "median_ms", "at most", 0.7), results).outcome, "missed")

    def test_one_round_can_miss_a_bound_on_the_worst(self):
        results = {"troupe": ran(1, 2, 9)}
        self.assertEqual(judge(Target("", "rate", "at most", 5), results).outcome, "met")
        self.assertEqual(judge(Target("", "rate", "at most", 5, by="worst"), results).outcome, "missed")

    def test_a_failure_meets_no_target(self):
        self.assertEqual(judge(SHARE, {"troupe": Result("failed"), "limit": ran(1)}).outcome, "missed")
        self.assertEqual(judge(SHARE, {"troupe": ran(1)}).outcome, "not measured")
        results = {"troupe": ran(9, rss_mib=1), "slow": ran(1, rss_mib=400)}
        self.assertEqual(judge(MEMORY, results | {"fast": Result("failed")}).outcome, "not measured")
        self.assertEqual(judge(MEMORY, results | {"fast": Result("unavailable")}).outcome, "met")


class Publishing(unittest.TestCase):
    def test_numbers_have_three_digits(self):
        self.assertEqual([*map(number, [1694321, 62.04, 0.8449, -0.05])], ["1,690,000", "62.0", "0.845", "-0.0500"])

    def test_the_tables_and_the_chart_come_from_the_json(self):
        results = {"troupe": ran(80), "limit": ran(100), "peer": Result("failed", problem="a|b")}
        heat = Heat("noop", "No-op <1>", ("rate",), results, [judge(SHARE, results)])
        written = Report("2026-01-01", "a machine", 1, 1, {"troupe": "defaults"}, [heat])
        report = Report.from_json(written.to_json())
        self.assertEqual(report, written)
        lines = [*markdown(report, "chart.svg")]
        self.assertIn("| `noop`: No-op &lt;1> | share | at least 0.85 | 0.800 | **missed** |", lines)
        self.assertIn("Targets: 1 missed.", lines)
        self.assertIn("|  | peer |  |  |  |  | FAILED: a\\|b |", lines)
        self.assertIn("0.80 · 80.0/s", ElementTree.fromstring(svg(report)).itertext())
