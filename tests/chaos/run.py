"""Plays rounds of faults on subjects that run side by side."""

import asyncio
import time
from collections.abc import Awaitable, Sequence

from chaos import plan
from chaos.children import StallError, leaves, until
from chaos.evidence import Incident
from chaos.stage import Stage
from chaos.subject import Subject


def say(text: str) -> None:
    """With the time as the members' journals give it."""
    print(f"{time.time():.3f} {text}", flush=True)


class Run:
    def __init__(self, stage: Stage, subjects: Sequence[Subject], kinds: Sequence[plan.Kind], seed: int) -> None:
        self._stage = stage
        self._subjects = subjects
        self._kinds = kinds
        self._seed = seed

    async def play(self, minutes: float) -> None:
        """A stall or a crash ends the faults early; what happened until then is still evidence."""
        try:
            async with asyncio.TaskGroup() as tasks:
                feeding = [tasks.create_task(each.feeder.feed(each.source, *each.burst)) for each in self._subjects]
                watching = tasks.create_task(self._watch())
                await self._play_rounds(minutes)
                for task in feeding:
                    task.cancel()
                await asyncio.wait([tasks.create_task(each.drain()) for each in self._subjects])
                watching.cancel()
        except* StallError as stalls:
            for each in self._subjects:
                each.history.stalls += map(str, leaves(stalls))
        await asyncio.gather(*(each.stop() for each in self._subjects))

    async def _play_rounds(self, minutes: float) -> None:
        for each in self._subjects:
            await each.settle()
        async with asyncio.TaskGroup() as tasks:
            for each in self._subjects:
                tasks.create_task(each.catch_up(beyond=1))
        deadline = time.monotonic() + 60 * minutes
        for faults in plan.opening(self._seed, self._kinds):
            await self._play_round(faults)
        sequel = plan.sequel(self._seed, self._kinds)
        while time.monotonic() < deadline:
            await self._play_round(next(sequel))

    async def _play_round(self, faults: list[plan.Fault]) -> None:
        say(f"round: {', '.join(map(str, faults))}")
        first = min(fault.delay for fault in faults)
        async with asyncio.TaskGroup() as tasks:
            for fault in faults:
                tasks.create_task(self._play_fault(fault, fault.delay - first, alone=len(faults) == 1))
        for each in self._subjects:
            await each.settle()
        await until(self._stage.admin.out_of_sync)

    async def _play_fault(self, fault: plan.Fault, delay: float, alone: bool) -> None:
        await asyncio.sleep(delay)
        async with asyncio.TaskGroup() as tasks:
            is_shared = fault.kind in (*plan.LINK_KINDS, *plan.CLUSTER_KINDS)
            shared = tasks.create_task(self._stage.inflict(fault)) if is_shared else None
            for each in self._subjects:
                if fault.kind in each.kinds:
                    tasks.create_task(self._suffer(each, Incident(fault, alone, began=time.time()), shared))

    async def _suffer(self, subject: Subject, incident: Incident, shared: Awaitable[None] | None) -> None:
        subject.history.incidents.append(incident)
        await (shared or subject.inflict(incident.fault))
        incident.lifted = time.time()
        await subject.catch_up(beyond=1)
        incident.recovered = time.time()
        lasted, took = incident.lifted - incident.began, incident.recovered - incident.lifted
        what = f"{subject.venue.name}: {incident.fault} began at {incident.began:.3f}"
        say(f"  {what}, lasted {lasted:.1f} s, and took {took:.1f} s to recover from")

    async def _watch(self) -> None:
        while True:
            for each in self._subjects:
                each.check_alive()
                if resident := each.members[plan.VETERAN].resident_bytes():
                    each.history.memory.append(resident)
            await asyncio.sleep(1)
