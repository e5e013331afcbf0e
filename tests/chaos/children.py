"""Starts processes that cannot outlive the harness, and waits for conditions."""

import asyncio
import contextlib
import time
from asyncio.subprocess import DEVNULL, STDOUT, Process
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path

PATIENCE_SECONDS = 180
"""Only ends a run that has failed."""


class HarnessError(Exception):
    """The harness or Kafka failed, which says nothing about Troupe."""


async def spawn(command: Sequence[str | Path], log: Path, environment: Mapping[str, str] | None = None) -> Process:
    """The kernel kills the child when the calling thread ends. Its own session keeps a Ctrl-C from reaching it."""
    with log.open("ab") as output:
        return await asyncio.create_subprocess_exec(
            *("setpriv", "--pdeathsig", "KILL", *command),
            stdin=DEVNULL,
            stdout=output,
            stderr=STDOUT,
            env=environment,
            start_new_session=True,
        )


async def end(process: Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        process.kill()
    await process.wait()


async def until(obstacle: Callable[[], Awaitable[str | None]], failure: type[Exception] = HarnessError) -> None:
    """Polls until `obstacle` names none. Raises `failure` with the last one if that takes too long."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while problem := await obstacle():
        if time.monotonic() > deadline:
            raise failure(f"after {PATIENCE_SECONDS} s, {problem}")
        await asyncio.sleep(0.4)
