"""The checks of the shop and the windows. They compare what was read back with what the harness made up."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from chaos.evidence import Stored


@dataclass
class Order:
    product: str
    quantity: int
    owed: int
    sent: float
    """No later than when it was in Kafka."""
    paid: int = 0
    paid_by: float = math.inf
    """All that it owes was in Kafka by then."""


@dataclass
class Trade:
    time_to_pay: float
    orders: dict[str, Order] = field(default_factory=dict)
    delivered: Counter[str] = field(default_factory=Counter)
    available: dict[str, int] = field(default_factory=dict)
    events: list[Stored] = field(default_factory=list)


def _wrong_ending(order: Order, event: Stored, time_to_pay: float) -> Iterator[tuple[str, str]]:
    name, body = event.key.decode(), json.loads(event.value)
    if body["what"] == "shipped" and (order.paid < order.owed or body["cents"] != order.owed):
        yield (
            "shipped without its price",
            f"{name} owes {order.owed}, has paid {order.paid}, and was charged {body['cents']}",
        )
    if body["what"] == "unpaid" and order.paid_by < order.sent + time_to_pay:
        yield "cancelled though paid in time", f"{name} was paid {order.paid_by - order.sent:.1f} s after it was placed"
    if body["what"] == "unpaid" and event.written + 0.001 < order.sent + time_to_pay:
        yield "cancelled early", f"{name} was cancelled {event.written - order.sent:.1f} s after it was placed"


def audit_shop(trade: Trade) -> dict[str, list[str]]:
    """The breaches that each check finds."""
    found: dict[str, list[str]] = {
        "shipped without its price": [],
        "cancelled though paid in time": [],
        "cancelled early": [],
    }
    endings, cents, shipped = Counter[str](), Counter[str](), Counter[str]()
    for event in trade.events:
        name, body = event.key.decode(), json.loads(event.value)
        cents[name] += body["cents"]
        shipped[body["product"]] += body["quantity"] if body["what"] == "shipped" else 0
        if body["what"] != "refunded":
            endings[name] += 1
            for check, breach in _wrong_ending(trade.orders[name], event, trade.time_to_pay):
                found[check].append(breach)
    return found | {
        "orders that do not end once": [
            f"{name} ends {endings[name]} times" for name in trade.orders if endings[name] != 1
        ],
        "money that is not conserved": [
            f"{name} has paid {order.paid}, but {cents[name]} were charged or refunded"
            for name, order in trade.orders.items()
            if cents[name] != order.paid
        ],
        "stock that is not conserved": [
            f"of {count} {product}, {shipped[product]} were shipped and {trade.available[product]} are left"
            for product, count in trade.delivered.items()
            if shipped[product] + trade.available[product] != count or trade.available[product] < 0
        ],
    }


Window = tuple[str, int]
"""A page, and the start of a window in ms."""


@dataclass
class Views:
    length_ms: int
    grace_ms: int
    sent: Counter[Window] = field(default_factory=Counter)
    in_time: Counter[Window] = field(default_factory=Counter)
    """Those that were surely in Kafka before their window closed."""

    def window_of(self, page: str, at_ms: int) -> Window:
        return page, at_ms - at_ms % self.length_ms

    def closes_at(self, window: Window) -> float:
        return (window[1] + self.length_ms + self.grace_ms) / 1000


def _totals(counts: Mapping[Window, list[int]], late: Counter[Window], views: Views) -> Iterator[str]:
    for window in sorted(views.sent.keys() | counts.keys()):
        if sum(counts[window]) + late[window] != views.sent[window]:
            yield f"{window} had {views.sent[window]} views, but counts {counts[window]} and has {late[window]} late"


def audit_windows(views: Views, written: list[Stored], late_views: list[Stored]) -> dict[str, list[str]]:
    """Every view is counted or reported as late, once."""
    counts: dict[Window, list[int]] = defaultdict(list)
    early = []
    for each in written:
        body = json.loads(each.value)
        window = body["page"], body["from"]
        counts[window].append(body["views"])
        if each.written + 0.001 < views.closes_at(window):
            early.append(f"{window} closed {views.closes_at(window) - each.written:.3f} s early")
    late = Counter(
        views.window_of(body["page"], body["at"]) for body in (json.loads(each.value) for each in late_views)
    )
    return {
        "windows that do not close once": [
            f"{each} has {counts[each]}" for each in views.sent if len(counts[each]) != 1
        ],
        "views that are lost or doubled": [*_totals(counts, late, views)],
        "views left out though in time": [
            f"{each} counts {counts[each]} of {count}"
            for each, count in views.in_time.items()
            if sum(counts[each]) < count
        ],
        "windows that close early": early,
    }
