"""Plays rounds of faults under traffic, and gathers the evidence."""

import asyncio
import signal
import time

from chaos import plan
from chaos.children import HarnessError, until
from chaos.evidence import Evidence, Incident
from chaos.journal import read_journal
from chaos.stage import Stage, StallError
from chaos.traffic import Feeder, read_back


def say(text: str) -> None:
    """With the time as the members' journals give it."""
    print(f"{time.time():.3f} {text}", flush=True)


class Run:
    def __init__(self, stage: Stage, seed: int) -> None:
        self._stage = stage
        self._seed = seed
        self._feeder = Feeder(stage.cluster, seed)
        self._evidence = Evidence()

    async def play(self, minutes: float) -> Evidence:
        """A stall or a crash ends the faults early; what happened until then is still evidence."""
        try:
            async with asyncio.TaskGroup() as tasks:
                feeding, watching = tasks.create_task(self._feeder.feed()), tasks.create_task(self._watch())
                await self._play_rounds(minutes)
                feeding.cancel()
                await self._stage.catch_up(self._feeder.ends)
                await until(self._stage.admin.copies_waiting, StallError)
                watching.cancel()
        except* StallError as stalls:
            self._evidence.stalls += map(str, leaves(stalls))
        for member in self._stage.members:
            member.send(signal.SIGCONT)
        await asyncio.gather(*(member.stop(signal.SIGTERM) for member in self._stage.members))
        return await self._gather()

    async def _play_rounds(self, minutes: float) -> None:
        await self._stage.settle()
        await self._stage.catch_up([end + 1 for end in self._feeder.ends])
        deadline = time.monotonic() + 60 * minutes
        for faults in plan.opening(self._seed):
            await self._play_round(faults)
        sequel = plan.sequel(self._seed)
        while time.monotonic() < deadline:
            await self._play_round(next(sequel))

    async def _play_round(self, faults: list[plan.Fault]) -> None:
        say(f"round: {', '.join(map(str, faults))}")
        first = min(fault.delay for fault in faults)
        async with asyncio.TaskGroup() as tasks:
            for fault in faults:
                tasks.create_task(self._play_fault(fault, fault.delay - first, alone=len(faults) == 1))
        await self._stage.settle()
        await until(self._stage.admin.out_of_sync)

    async def _play_fault(self, fault: plan.Fault, delay: float, alone: bool) -> None:
        await asyncio.sleep(delay)
        incident = Incident(fault, alone, began=time.time())
        self._evidence.incidents.append(incident)
        await self._stage.inflict(fault)
        incident.lifted = time.time()
        await self._stage.catch_up([end + 1 for end in self._feeder.ends])
        incident.recovered = time.time()
        lasted, took = incident.lifted - incident.began, incident.recovered - incident.lifted
        say(f"  {fault} began at {incident.began:.3f}, lasted {lasted:.1f} s, and took {took:.1f} s to recover from")

    async def _watch(self) -> None:
        while True:
            if crashed := [member.name for member in self._stage.members if member.crashed()]:
                raise StallError(f"the run ended early, with {', '.join(crashed)} gone")
            if resident := self._stage.members[plan.VETERAN].resident_bytes():
                self._evidence.memory.append(resident)
            await asyncio.sleep(1)

    async def _gather(self) -> Evidence:
        evidence = self._evidence
        await asyncio.to_thread(read_back, self._stage.cluster, self._stage.admin.read_topics, evidence)
        if not evidence.stalls and len(evidence.records) != sum(self._feeder.ends):
            raise HarnessError(f"{sum(self._feeder.ends)} records were sent, but Kafka has {len(evidence.records)}")
        for member in self._stage.members:
            for life in member.lives:
                with member.journal(life).open(errors="replace") as lines:
                    assignments, calls = read_journal(life, lines)
                evidence.lives.append(life)
                evidence.assignments += assignments
                evidence.calls += calls
        return evidence


def leaves(error: BaseException) -> list[BaseException]:
    """The errors in nested groups."""
    if not isinstance(error, BaseExceptionGroup):
        return [error]
    return [leaf for each in error.exceptions for leaf in leaves(each)]
