"""Each check finds the fault that it is for, and passes what the promises allow."""

import unittest

from chaos.audit import audit
from chaos.evidence import (
    Assignment,
    Call,
    Commit,
    Copy,
    DeadLetter,
    Ending,
    Evidence,
    Incident,
    Life,
    Output,
    Place,
    Record,
    Verdict,
)
from chaos.plan import Fault, Kind
from chaos.report import figures, report

LOST = "lost"
EARLY = "committed before finished"
ORDER = "out of order within an assignment"
AHEAD = "ahead of its lane across members"
HANDOVER = "repeated after a clean handover"
KILL = "repeated from before the last commit"


class AuditTest(unittest.TestCase):
    """A sound run. Offsets 0 to 2 have key a, 3 has key b, and 4 is bad. The partition changes hands at time 50."""

    def setUp(self):
        self.first = Assignment(1, "m1.1", 0, began=0, ended=50)
        self.second = Assignment(2, "m2.1", 0, began=60, ended=100)
        self.run_ = Evidence(
            records={Place(0, offset): Record(key, bad=key == "c") for offset, key in enumerate("aaabc")},
            assignments=[self.first, self.second],
            dead_letters=[DeadLetter(Place(0, 4), 71)],
            commits=[Commit(0, 1, 15), Commit(0, 2, 30), Commit(0, 2, 45, frozenset({3})), Commit(0, 5, 90)],
            lives=[Life(1, "m1.1", "SIGTERM", 49, 51, 0), Life(2, "m2.1", "SIGKILL", 100, 100, -9)],
            memory=[1 << 20] + [20 << 20] * 7,
        )
        for offset, owner, time in [
            (0, self.first, 10),
            (1, self.first, 20),
            (3, self.first, 40),
            (2, self.second, 70),
        ]:
            self.call(offset, owner, time)
        self.call(4, self.second, 70, done=False)

    def call(self, offset, owner, time, done=True):
        name = f"call{len(self.run_.calls)}"
        self.run_.calls.append(Call(name, Place(0, offset), owner, time, time + 0.5, done))
        self.run_.calls.sort(key=lambda each: each.began)
        if done:
            self.run_.outputs.append(Output(name, time + 1))
            self.run_.outputs.sort(key=lambda each: each.written)

    def fault(self, kind, target, began=45):
        self.run_.incidents.append(Incident(Fault(kind, target), True, began, began + 5, began + 10))

    def expect(self, *checks):
        self.assertEqual({check for check, found in audit(self.run_).items() if found}, set(checks))

    def test_a_sound_run_passes(self):
        self.expect()

    def postpone(self, ran=85, copy_written=72, copy_committed=95):
        """Offset 5 fails at 70, and its copy is due at 80."""
        self.run_.records[Place(0, 5)] = Record("d", late=True)
        self.call(5, self.second, 70, done=False)
        self.run_.copies.append(Copy(Place(6, 0), Place(0, 5), copy_written, due=80))
        self.run_.calls.append(Call("copy", Place(0, 5), None, ran, ran + 0.5, done=True, of_copy=True))
        self.run_.outputs.append(Output("copy", ran + 1))
        self.run_.commits += [Commit(0, 2, 75, frozenset({5})), Commit(0, 6, 91), Commit(6, 1, copy_committed)]

    def test_a_copy_finishes_its_record(self):
        self.postpone()
        self.expect()

    def test_a_copy_that_runs_before_it_is_due_is_found(self):
        self.postpone(ran=79)
        self.expect("retried early")

    def test_a_commit_before_the_copy_is_written_is_early(self):
        self.postpone(copy_written=76)
        self.expect(EARLY)

    def test_a_commit_of_a_copy_that_has_not_run_is_early(self):
        self.postpone(copy_committed=82)
        self.expect(EARLY)

    def test_a_copy_that_never_runs_is_lost(self):
        self.postpone()
        self.run_.outputs.pop()
        self.run_.commits.pop()
        self.expect(LOST, "stuck")

    def test_a_missing_output_is_lost(self):
        self.run_.outputs.pop()
        self.expect(LOST, EARLY)

    def test_a_missing_dead_letter_is_lost(self):
        self.run_.dead_letters.clear()
        self.expect(LOST, EARLY)

    def test_a_commit_before_the_output_is_early(self):
        self.run_.commits[0].time = 10.9
        self.expect(EARLY)

    def test_metadata_that_lists_an_unfinished_record_is_early(self):
        self.run_.commits[1].beyond = frozenset({3})
        self.expect(EARLY)

    def test_a_commit_past_the_end_is_early(self):
        self.run_.commits[-1].offset = 6
        self.expect(EARLY)

    def test_a_good_record_is_no_dead_letter(self):
        self.run_.dead_letters.append(DeadLetter(Place(0, 3), 41))
        self.expect("dead letters among good records")

    def test_a_failed_call_has_no_output(self):
        self.run_.outputs.append(Output("call4", 72))
        self.expect("outputs of failed calls")

    def test_a_retry_is_in_order(self):
        self.call(1, self.first, 15, done=False)
        self.expect()

    def test_going_back_is_out_of_order(self):
        self.call(0, self.first, 25, done=False)
        self.expect(ORDER)

    def test_a_second_success_in_one_assignment_is_out_of_order(self):
        self.call(1, self.first, 25)
        self.expect(ORDER)

    def test_calls_of_a_lane_at_the_same_time_are_out_of_order(self):
        self.call(1, self.first, 19.9, done=False)
        self.expect(ORDER)

    def test_passing_a_failed_record_is_out_of_order(self):
        self.call(1, self.first, 12, done=False)
        self.call(2, self.first, 14, done=False)
        self.run_.calls = [each for each in self.run_.calls if each.name != "call1"]
        self.run_.outputs = [each for each in self.run_.outputs if each.call != "call1"]
        self.expect(ORDER, AHEAD, LOST, EARLY)

    def test_a_call_without_the_partition_is_out_of_order(self):
        self.call(2, None, 55, done=False)
        self.expect(ORDER)

    def test_swapped_outputs_are_out_of_order(self):
        self.run_.outputs[:2] = self.run_.outputs[1::-1]
        self.expect(ORDER)

    def test_no_member_may_start_ahead_in_a_lane(self):
        self.call(2, Assignment(0, "m0.1", 0, 0, 20, Ending.LOST), 15, done=False)
        self.expect(AHEAD)

    def test_a_clean_handover_repeats_nothing_even_with_a_warning(self):
        self.call(3, self.second, 65)
        self.expect(HANDOVER)
        self.first.warned = True
        self.expect(HANDOVER)

    def test_a_handover_in_a_fault_may_repeat_only_with_a_warning(self):
        self.call(3, self.second, 65)
        self.fault(Kind.BROKER_KILL, 3)
        self.expect(HANDOVER)
        self.first.warned = True
        self.expect()

    def test_only_the_members_own_fault_at_that_time_excuses_a_loss(self):
        self.call(3, self.second, 65)
        self.first.ending = Ending.LOST
        self.fault(Kind.CUT_LINK, 2)
        self.fault(Kind.CUT_LINK, 1, began=5)
        self.fault(Kind.DEPENDENCY_OUTAGE, None)
        self.expect(HANDOVER)
        self.fault(Kind.FREEZE, 1)
        self.expect()

    def test_a_kill_may_repeat_what_finished_since_the_last_commit(self):
        self.first.ending = Ending.KILLED
        del self.run_.commits[2]
        self.call(3, self.second, 65)
        self.expect()

    def test_a_kill_repeats_nothing_that_was_committed(self):
        self.first.ending = Ending.KILLED
        self.call(3, self.second, 65)
        self.expect(KILL)

    def test_a_kill_repeats_nothing_that_commits_left_out(self):
        self.first.ending = Ending.KILLED
        self.run_.commits[2:3] = [Commit(0, 2, 45), Commit(0, 2, 46)]
        self.call(3, self.second, 65)
        self.expect(KILL)

    def test_a_partition_with_lag_at_the_end_is_stuck(self):
        self.run_.commits.pop()
        self.expect("stuck")

    def test_a_wait_in_vain_is_stuck(self):
        self.run_.stalls.append("partition 0 is at 2 of 5")
        self.expect("stuck")

    def test_a_crash_a_failure_and_a_late_exit_are_found(self):
        for life in [
            Life(1, "m1.1", None, ended=51, status=-11),
            Life(1, "m1.1", "SIGTERM", 49, 51, 1),
            Life(1, "m1.1", "SIGTERM", 49, 90, 0),
        ]:
            with self.subTest(life):
                self.run_.lives[0] = life
                self.expect("crashes and late exits")

    def test_memory_must_be_measured_and_flat(self):
        for samples in [[], [size << 22 for size in range(8)]]:
            with self.subTest(samples):
                self.run_.memory = samples
                self.expect("memory growth")

    def test_the_report_gives_recovery_times_repeats_and_examples(self):
        self.fault(Kind.KILL, 1)
        self.call(3, self.second, 65)
        text = " ".join(" ".join(report(self.run_, Verdict([*figures(self.run_)], audit(self.run_)))).split())
        self.assertIn("kill 1 5.0 5.0 0 - -", text)
        self.assertIn("revoked cleanly 2 1", text)
        self.assertIn(f"{HANDOVER} 1 record 0@3", text)
