"""The checks of the ledger and the counter. They compare what was read back with what the harness made up."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from chaos.evidence import Stored


class Transfer(NamedTuple):
    payer: str
    payee: str
    cents: int

    def fields(self) -> dict[str, str | int]:
        """As its record and its receipt have it."""
        return {"from": self.payer, "to": self.payee, "cents": self.cents}


@dataclass
class Books:
    atomic: bool
    """Whether Kafka's transactions were on."""
    transfers: dict[str, Transfer] = field(default_factory=dict)
    """By id, in the order in which they were first sent."""
    malformed: set[str] = field(default_factory=set)
    balances: dict[str, int] = field(default_factory=dict)
    receipts: list[Stored] = field(default_factory=list)
    dead_letters: list[Stored] = field(default_factory=list)


def _id(record: Stored) -> str:
    return record.headers.get("message-id", b"").decode()


def _wrong_balances(books: Books) -> Iterator[str]:
    due: dict[str, int] = defaultdict(int)
    for each in books.transfers.values():
        due[each.payer] -= each.cents
        due[each.payee] += each.cents
    for name in sorted(due.keys() | books.balances.keys()):
        if books.balances.get(name) != due.get(name):
            yield f"{name} has {books.balances.get(name)} cents instead of {due.get(name)}"


def _says(receipt: Stored, transfer: Transfer) -> bool:
    try:
        return bool(json.loads(receipt.value) == transfer.fields())
    except ValueError:
        return False


def _wrong_receipts(books: Books) -> Iterator[str]:
    """The next service deduplicates by a receipt's id, so each transfer has one id, which is its alone."""
    ids: dict[bytes, str] = {}
    owners: dict[str, bytes] = {}
    for each in books.receipts:
        transfer, own = books.transfers.get(each.key.decode()), _id(each)
        if not transfer or not _says(each, transfer):
            yield f"{each.place} has {each.value!r} for {each.key.decode()}, which is {transfer}"
        elif not own or ids.setdefault(each.key, own) != own or owners.setdefault(own, each.key) != each.key:
            yield f"{each.place} has the id {own!r}, which is not the one id of {each.key.decode()}'s receipt"


def _receipts_out_of_order(books: Books) -> Iterator[str]:
    """A payer's transfers share a lane, so their receipts keep that order in each partition."""
    turns = {name: turn for turn, name in enumerate(books.transfers)}
    lanes: dict[tuple[int, str], list[str]] = defaultdict(list)
    for partition, name in dict.fromkeys((each.place.partition, each.key.decode()) for each in books.receipts):
        if name in turns:
            lanes[partition, books.transfers[name].payer].append(name)
    for lane in lanes.values():
        yield from (f"{name} follows {last}" for last, name in pairwise(lane) if turns[name] < turns[last])


def audit_ledger(books: Books) -> dict[str, list[str]]:
    """The breaches that each check finds."""
    receipts, letters = Counter(each.key.decode() for each in books.receipts), Counter(map(_id, books.dead_letters))
    found = {
        "wrong balances": [*_wrong_balances(books)],
        "missing receipts": [f"{name} has none" for name in books.transfers if name not in receipts],
        "wrong receipts": [*_wrong_receipts(books)],
        "missing dead letters": [f"{name} has none" for name in sorted(books.malformed - letters.keys())],
        "dead letters among good records": [f"{name} has one" for name in letters if name not in books.malformed],
    }
    if books.atomic:
        found["doubled outputs"] = [f"{name} has {count}" for name, count in (receipts + letters).items() if count > 1]
        found["out of order"] = [*_receipts_out_of_order(books)]
    return found


def audit_counter(clicks: Mapping[str, int], counts: list[Stored]) -> dict[str, list[str]]:
    """Each key must show 1, 2, and so on up to its number of clicks."""
    latest: dict[str, int] = {}
    doubled: list[str] = []
    skipped: list[str] = []
    for each in counts:
        key, count = each.key.decode(), int(each.value) if each.value.isdigit() else 0
        last, latest[key] = latest.get(key, 0), count
        if count != last + 1:
            (skipped if count > last else doubled).append(f"{each.place} has {each.value!r} for {key}, after {last}")
    keys = [key for key in sorted(clicks.keys() | latest.keys()) if latest.get(key) != clicks.get(key)]
    return {
        "wrong totals": [f"{key} ends at {latest.get(key, 0)} instead of {clicks.get(key, 0)}" for key in keys],
        "counts that repeat or go back": doubled,
        "counts that skip": skipped,
    }
