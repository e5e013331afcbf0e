"""Reads Troupe's own log."""

import re
from collections.abc import Iterator
from pathlib import Path

_CHANGE = re.compile(r"(?:info|warning)\]? (assigned|revoked|lost)((?: [\w.-]+\[[\d,]+\])+)$", re.MULTILINE)
_TOPIC = re.compile(r"(\S+)\[([\d,]+)\]")


def changes(text: str) -> Iterator[tuple[str, tuple[str, int]]]:
    """Each partition that was assigned, revoked or lost, after that word."""
    for event, topics in _CHANGE.findall(text):
        for topic, numbers in _TOPIC.findall(topics):
            yield from ((event, (topic, int(number))) for number in numbers.split(","))


class Ownership:
    """Follows a log that is still being written."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self._position = 0
        self._owned: set[tuple[str, int]] = set()

    def partitions(self) -> set[tuple[str, int]]:
        with self._log.open("rb") as file:
            file.seek(self._position)
            lines, newline, _unfinished = file.read().rpartition(b"\n")
        self._position += len(lines) + len(newline)
        for event, partition in changes(lines.decode(errors="replace")):
            (self._owned.add if event == "assigned" else self._owned.discard)(partition)
        return set(self._owned)
