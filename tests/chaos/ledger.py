"""The ledger sample as a subject: transfers into PostgreSQL or SQLite, through the inbox."""

import contextlib
import itertools
import json
import random
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from chaos.admin import PARTITIONS
from chaos.audit_samples import Books, Transfer, audit_ledger
from chaos.children import output_of
from chaos.evidence import Life, Verdict
from chaos.plan import NODES
from chaos.sample import Sample
from chaos.subject import Venue
from chaos.traffic import Message

_ACCOUNTS = 60
_KINDS = {"new": 890, "echo": 50, "old": 50, "malformed": 10}
"""With their weights. An echo repeats the latest transfer, and may find it unfinished; an old one repeats any."""
_BALANCES = "select name, cents from accounts"


class Ledger(Sample):
    program = "ledger"

    def __init__(self, venue: Venue, postgres: bool, atomic: bool) -> None:
        transfers, self._receipts = f"{venue.name}-transfers", f"{venue.name}-receipts"
        self._dead_letters = f"{transfers}-dlt"
        written = {self._receipts: NODES, self._dead_letters: 1}
        super().__init__(venue, transfers, written, "postgres" if postgres else None, atomic)
        self.books = Books(atomic)
        self.duplicates = 0
        self._file = venue.directory / "ledger.db"

    def messages(self, dice: random.Random) -> Iterator[Message]:
        sent: list[Message] = []
        for name in map("t{}".format, itertools.count(1)):
            (kind,) = dice.choices(list(_KINDS), list(_KINDS.values())) if sent else ["new"]
            payer, payee = dice.sample(range(_ACCOUNTS), 2)
            if kind == "new":
                transfer = self.books.transfers[name] = Transfer(f"a{payer}", f"a{payee}", dice.randint(1, 10**6))
                sent.append(Message(payer % PARTITIONS, transfer.payer, json.dumps(transfer.fields()), name))
                yield sent[-1]
            elif kind == "malformed":
                self.books.malformed.add(name)
                yield Message(payer % PARTITIONS, f"a{payer}", f'{{"from": "a{payer}", "cents": ', name)
            else:
                self.duplicates += 1
                again = sent[-1] if kind == "echo" else dice.choice(sent)
                # In another partition, two members race for the id. Only one partition keeps the receipts' order.
                yield (
                    again
                    if self.atomic
                    else again._replace(partition=dice.choice([again.partition, payer % PARTITIONS]))
                )

    def flags(self, life: Life) -> list[str | Path]:
        database = self.database.url if self.database else self._file
        transactions = f"troupe.transactions={str(self.atomic).lower()}"
        return ["--database", database, "--receipts", self._receipts, "-X", transactions]

    async def judge(self) -> Verdict:
        books, outputs = self.books, await self.read_outputs()
        books.receipts, books.dead_letters = outputs[self._receipts], outputs[self._dead_letters]
        books.balances = await self._balances()
        repeats = len(books.receipts) - len({each.key for each in books.receipts})
        figures = [
            f"Produced  {len(books.transfers):,} transfers, {self.duplicates:,} duplicates of them, "
            f"{len(books.malformed):,} malformed",
            f"Written   {len(books.balances):,} balances, {len(books.dead_letters):,} dead letters, "
            f"{len(books.receipts):,} receipts, of which {repeats:,} are repeats",
        ]
        return self.verdict(figures, audit_ledger(books))

    async def _balances(self) -> dict[str, int]:
        if not self.database:
            with contextlib.closing(sqlite3.connect(self._file)) as file:
                return dict(file.execute(_BALANCES))
        query = ["psql", self.database.url, "--no-psqlrc", "--csv", "--tuples-only", "--command", _BALANCES]
        rows = await output_of(query, self.venue.directory / "reader.log")
        return {name: int(cents) for name, cents in (row.split(",") for row in rows.splitlines())}
