"""Each check of the shop and the windows finds the fault that it is for, and passes what the promises allow."""

import json
import unittest
from collections import Counter

from chaos.audit_entities import Order, Trade, Views, audit_shop, audit_windows
from chaos.evidence import Place, Stored
from chaos.test_audit_samples import broken


def written(key, at, /, **body):
    return Stored(Place(0, 0), key.encode(), json.dumps(body).encode(), {}, at)


def event(order, what, cents=0, at=20):
    return written(order, at, what=what, product="p", quantity=2, cents=cents)


class ShopTest(unittest.TestCase):
    def setUp(self):
        orders = {"paid": Order("p", 2, 100, 10, 150, 11), "late": Order("p", 2, 100, 10, 100, 19)}
        events = [
            event("paid", "shipped", 100),
            event("paid", "refunded", 50),
            event("late", "unpaid"),
            event("late", "refunded", 100),
        ]
        self.trade = Trade(8, orders, Counter(p=5), {"p": 3}, events)

    def expect(self, *checks):
        self.assertEqual(broken(audit_shop(self.trade)), set(checks))

    def test_a_sound_run(self):
        self.expect()

    def test_an_order_that_is_cancelled_twice_or_never(self):
        self.trade.events.append(event("late", "unpaid"))
        self.expect("orders that do not end once")
        self.trade.events = [each for each in self.trade.events if b"unpaid" not in each.value]
        self.expect("orders that do not end once")

    def test_a_timer_that_overtakes_a_payment(self):
        self.trade.orders["late"].paid_by = 17
        self.expect("cancelled though paid in time")

    def test_an_early_timer(self):
        self.trade.events[2] = event("late", "unpaid", at=17)
        self.expect("cancelled early")

    def test_a_lost_refund(self):
        self.trade.events.pop()
        self.expect("money that is not conserved")

    def test_a_shipment_that_was_not_paid(self):
        self.trade.orders["paid"].paid = 50
        self.expect("shipped without its price", "money that is not conserved")

    def test_stock_that_was_not_given_back(self):
        self.trade.available["p"] = 1
        self.expect("stock that is not conserved")


class WindowsTest(unittest.TestCase):
    def expect(self, counts, late, *checks, at=5):
        views = Views(2000, 1000, Counter({("a", 2000): 3}), Counter({("a", 2000): 2}))
        closed = [written("a", at, **{"page": "a", "from": 2000, "views": each}) for each in counts]
        self.assertEqual(broken(audit_windows(views, closed, [written("a", 9, page="a", at=3999)] * late)), set(checks))

    def test_sound_runs(self):
        self.expect([2], 1)
        self.expect([3], 0)

    def test_each_fault(self):
        self.expect([2, 1], 0, "windows that do not close once")
        self.expect([2], 0, "views that are lost or doubled")
        self.expect([1], 2, "views left out though in time")
        self.expect([2], 1, "windows that close early", at=4.9)
