"""What the subjects with entities share."""

import asyncio
import re
import urllib.request
from pathlib import Path

from chaos.children import StallError, until
from chaos.evidence import Life
from chaos.plan import Kind
from chaos.sample import Sample
from chaos.subject import Venue

_MAILBOX_PARTITIONS = 12


class EntitySample(Sample):
    def __init__(self, venue: Venue, topic: str, written: dict[str, int], types: list[str]) -> None:
        super().__init__(venue, topic, written, None, atomic=True)
        self.kinds |= {Kind.WIPE, Kind.GROUP_DOWN}
        self.shared |= {f"{each}-mailbox-for-{self.group}": _MAILBOX_PARTITIONS for each in types}

    def flags(self, life: Life) -> list[str | Path]:
        return ["--state", self.disk(life.member), "--http", "0"]

    async def drain(self) -> None:
        """Waits until no message and no timer is left. The members publish each second, so it looks twice."""

        async def unfinished() -> str | None:
            for pause in (0, 1.5):
                await asyncio.sleep(pause)
                for topic, count in self.shared.items():
                    if lag := await self.onlooker.lag(topic, count):
                        return lag
                if timers := await asyncio.to_thread(self._timers):
                    return f"{timers:.0f} timers of {self.group} have not fired"
            return None

        await self.feeder.flush()
        await self.settle()
        await until(unfinished, StallError)

    def _timers(self) -> float:
        total = 0.0
        loopback = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for member in self.members:
            (address,) = re.findall(r"the status page is at (\S+)", member.journal(member.lives[-1]).read_text())
            with loopback.open(address + "metrics") as answer:
                total += sum(map(float, re.findall(r"(?m)^troupe_entity_timers\{.*\} (\S+)$", answer.read().decode())))
        return total
