"""Each check of the samples finds the fault that it is for, and passes what the promises allow."""

import json
import unittest

from chaos.audit_samples import Books, Transfer, audit_counter, audit_ledger
from chaos.evidence import Place, Stored
from chaos.tenants import audit_tenants


def broken(breaches):
    return {check for check, found in breaches.items() if found}


def stored(key, value, message_id="", partition=0):
    return Stored(Place(partition, 0), key.encode(), value.encode(), {"message-id": message_id.encode()})


class LedgerTest(unittest.TestCase):
    def setUp(self):
        transfers = {"t1": Transfer("a", "b", 5), "t2": Transfer("a", "c", 7), "t3": Transfer("b", "a", 1)}
        self.books = Books(True, transfers, {"t4"}, {"a": -11, "b": 4, "c": 7}, dead_letters=[stored("a", "{", "t4")])
        self.books.receipts = [self.receipt(name) for name in transfers]

    def receipt(self, name, message_id=None, partition=0):
        value = json.dumps(self.books.transfers[name].fields())
        return stored(name, value, f"of-{name}" if message_id is None else message_id, partition)

    def expect(self, *checks):
        self.assertEqual(broken(audit_ledger(self.books)), set(checks))

    def test_a_sound_run_passes(self):
        self.expect()

    def test_a_transfer_booked_twice(self):
        self.books.balances |= {"a": -16, "b": 9}
        self.expect("wrong balances")

    def test_a_missing_account(self):
        del self.books.balances["c"]
        self.expect("wrong balances")

    def test_an_account_that_no_transfer_names(self):
        self.books.balances["d"] = 0
        self.expect("wrong balances")

    def test_a_missing_receipt(self):
        self.books.receipts.pop()
        self.expect("missing receipts")

    def test_outputs_may_repeat_only_without_transactions(self):
        for outputs in (self.books.receipts, self.books.dead_letters):
            outputs.append(outputs[0])
            self.books.atomic = False
            self.expect()
            self.books.atomic = True
            self.expect("doubled outputs")
            outputs.pop()

    def test_a_receipt_that_says_something_else(self):
        for value in ('{"from": "a", "to": "b", "cents": 6}', "not JSON"):
            self.books.receipts[0] = stored("t1", value, "of-t1")
            self.expect("wrong receipts")

    def test_a_receipt_for_a_malformed_transfer(self):
        self.books.atomic = False
        self.books.receipts.append(stored("t4", "{}", "of-t4"))
        self.expect("wrong receipts")

    def test_a_receipt_with_no_id_or_that_of_another(self):
        for message_id in ("", "of-t1"):
            self.books.receipts[2] = self.receipt("t3", message_id)
            self.expect("wrong receipts")

    def test_a_repeated_receipt_with_a_new_id(self):
        self.books.atomic = False
        self.books.receipts.append(self.receipt("t1", "another"))
        self.expect("wrong receipts")

    def test_order_counts_for_one_payer_in_one_partition(self):
        self.books.receipts = [self.receipt("t3"), self.receipt("t2", partition=1), self.receipt("t1")]
        self.expect()
        self.books.receipts[1] = self.receipt("t2")
        self.expect("out of order")

    def test_a_malformed_transfer_that_vanished(self):
        self.books.dead_letters.clear()
        self.expect("missing dead letters")

    def test_a_good_transfer_that_was_dead_lettered(self):
        self.books.atomic = False
        self.books.dead_letters.append(stored("a", "", "t1"))
        self.expect("dead letters among good records")


class CounterTest(unittest.TestCase):
    def expect(self, counts, *checks):
        """After three clicks on a and one on b."""
        found = audit_counter({"a": 3, "b": 1}, [stored(each[0], each[1:]) for each in counts.split()])
        self.assertEqual(broken(found), set(checks))

    def test_a_sound_run_passes(self):
        self.expect("a1 b1 a2 a3")

    def test_an_output_that_is_doubled(self):
        self.expect("a1 b1 a2 a2 a3", "counts that repeat or go back")

    def test_an_output_that_is_lost(self):
        self.expect("a1 b1 a3", "counts that skip")

    def test_outputs_that_are_swapped(self):
        self.expect("a2 a1 b1 a3", "counts that skip", "counts that repeat or go back")

    def test_a_click_that_is_counted_twice(self):
        self.expect("a1 b1 a2 a3 a4", "wrong totals")

    def test_a_click_that_is_lost(self):
        self.expect("a1 a2 a3", "wrong totals")

    def test_state_that_is_lost(self):
        self.expect("a1 a2 b1 a1", "counts that repeat or go back", "wrong totals")

    def test_a_key_that_had_no_click(self):
        self.expect("a1 b1 a2 a3 c1", "wrong totals")

    def test_a_count_that_is_no_number(self):
        self.expect("a1 bx a2 a3", "counts that repeat or go back", "wrong totals")


class TenantsTest(unittest.TestCase):
    def expect(self, handled, *checks):
        inputs = [Stored(Place(0, offset), key, b"", {}) for offset, key in ((0, b"a/0"), (1, b"b/1"), (3, b"a/3"))]
        outputs = [stored("", offset) for offset in handled]
        self.assertEqual(broken(audit_tenants(inputs, outputs, in_order=True)), set(checks))

    def test_repeats_and_a_record_that_was_compacted_later_pass(self):
        self.expect("103203")

    def test_a_record_that_is_lost(self):
        self.expect("01", "lost")

    def test_a_record_that_overtakes_its_tenant(self):
        self.expect("3013", "out of order")
