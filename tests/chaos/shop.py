"""The shop sample as a subject: orders, payments and stock as entities."""

import asyncio
import contextlib
import itertools
import json
import random
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from chaos.admin import PARTITIONS
from chaos.audit_entities import Order, Trade, audit_shop
from chaos.children import output_of
from chaos.entity_sample import EntitySample
from chaos.evidence import Life, Verdict
from chaos.plan import NODES, TIMER_SECONDS
from chaos.subject import Venue
from chaos.traffic import Feeder, Message

_PRICES = {f"p{number}": 199 + 100 * number for number in range(8)}
_DELIVERY_EVERY = 200
"""So many orders. It brings a little less than they want, so some find their product sold out."""


class Shop(EntitySample):
    program = "shop"

    def __init__(self, venue: Venue) -> None:
        self._topics = {each: f"{venue.name}-{each}" for each in ("payments", "deliveries", "prices", "events")}
        super().__init__(venue, f"{venue.name}-orders", {self._topics["events"]: NODES}, ["order", "stock"])
        self._feeders = {
            each: Feeder(venue.brokers, self._topics[each]) for each in ("payments", "deliveries", "prices")
        }
        self.topics |= {self._topics[each]: PARTITIONS for each in self._feeders}
        self.shared |= {self._topics[each]: PARTITIONS for each in ("payments", "deliveries")}
        self._trade = Trade(TIMER_SECONDS)
        self._unsent_payments = 0

    def flags(self, life: Life) -> list[str | Path]:
        topics = [word for flag, topic in self._topics.items() for word in (f"--{flag}", topic)]
        return [*super().flags(life), *topics, "--time-to-pay", str(TIMER_SECONDS)]

    async def start(self, cleanup: contextlib.AsyncExitStack) -> None:
        self._feeders["prices"].send(Message(0, name, json.dumps({"cents": cents})) for name, cents in _PRICES.items())
        await self._feeders["prices"].flush()
        await super().start(cleanup)

    def messages(self, dice: random.Random) -> Iterator[Message]:
        """No record is in the partition that its key would give."""
        for number in itertools.count():
            if number % _DELIVERY_EVERY == 0:
                self._deliver(_DELIVERY_EVERY // 5)
            name, product, quantity = f"o{number}", dice.choice([*_PRICES]), dice.randint(1, 3)
            order = self._trade.orders[name] = Order(product, quantity, quantity * _PRICES[product], time.time())
            for delay, cents in _plan_payments(order.owed, dice):
                self._unsent_payments += 1
                asyncio.get_running_loop().call_later(delay, self._pay, name, cents, dice.randrange(PARTITIONS))
            yield Message(number % PARTITIONS, name, json.dumps({"product": product, "quantity": quantity}))

    async def drain(self) -> None:
        while self._unsent_payments:
            await asyncio.sleep(0.1)
        for each in self._feeders.values():
            await each.flush()
        await super().drain()

    async def judge(self) -> Verdict:
        trade = self._trade
        trade.events = (await self.read_outputs())[self._topics["events"]]
        for product in _PRICES:
            query = ["entity", self.group, "stock", product, "-b", self.venue.brokers]
            answer = await output_of([self.venue.programs / "troupe", *query], self.venue.directory / "queries.log")
            trade.available[product] = json.loads(answer)["state"]["available"]
        events = Counter(json.loads(each.value)["what"] for each in trade.events)
        cents = sum(each.paid for each in trade.orders.values())
        figures = [
            f"Placed    {len(trade.orders):,} orders, which paid {cents:,} cents",
            f"Events    {', '.join(f'{count:,} {what}' for what, count in events.most_common())}",
        ]
        return self.verdict(figures, audit_shop(trade))

    def _deliver(self, quantity: int) -> None:
        self._trade.delivered.update(dict.fromkeys(_PRICES, quantity))
        body = json.dumps({"quantity": quantity})
        self._feeders["deliveries"].send(
            Message(number % PARTITIONS, name, body) for number, name in enumerate(_PRICES)
        )

    def _pay(self, name: str, cents: int, partition: int) -> None:
        order = self._trade.orders[name]
        order.paid += cents
        self._unsent_payments -= 1
        written = partial(_note_payment, order) if order.paid >= order.owed else None
        body = json.dumps({"order": name, "cents": cents})
        self._feeders["payments"].send([Message(partition, f"payment-of-{name}", body, on_written=written)])


def _note_payment(order: Order) -> None:
    order.paid_by = min(order.paid_by, time.time())


def _plan_payments(owed: int, dice: random.Random) -> list[tuple[float, int]]:
    """Each after so many seconds: at once, in time, too late, too much, too little, or none."""
    in_time = dice.uniform(0, TIMER_SECONDS - 1)
    plans: list[list[tuple[float, int]]] = [
        [(0, owed)],
        [(in_time, owed)],
        [(TIMER_SECONDS + 1, owed)],
        [(in_time, owed + 50)],
        [(in_time, 50)],
        [],
    ]
    return dice.choices(plans, [20, 55, 5, 5, 5, 10])[0]
