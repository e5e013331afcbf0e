"""Starts processes that cannot outlive the harness, and waits for conditions."""

import asyncio
import contextlib
import time
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path

PATIENCE_SECONDS = 180
"""Only ends a run that has failed."""
_MORTAL = ("setpriv", "--pdeathsig", "KILL")


class HarnessError(Exception):
    """The harness or Kafka failed, which says nothing about Troupe."""


class StallError(Exception):
    """The members did not get where they should have."""


async def spawn(command: Sequence[str | Path], log: Path, environment: Mapping[str, str] | None = None) -> Process:
    """The kernel kills the child when the calling thread ends. Its own process group keeps a Ctrl-C from reaching it.

    It gets no session of its own, since Linux shares the processors equally among sessions: three brokers would starve
    beside eighteen members.
    """
    with log.open("ab") as output:
        return await asyncio.create_subprocess_exec(
            *(*_MORTAL, *command),
            stdin=DEVNULL,
            stdout=output,
            stderr=STDOUT,
            env=environment,
            process_group=0,
        )


async def end(process: Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        process.kill()
    await process.wait()


async def output_of(command: Sequence[str | Path], log: Path, environment: Mapping[str, str] | None = None) -> str:
    """Runs a tool to its end. Its errors go to `log`."""
    with log.open("ab") as errors:
        tool = await asyncio.create_subprocess_exec(
            *_MORTAL, *command, stdin=DEVNULL, stdout=PIPE, stderr=errors, env=environment, process_group=0
        )
    try:
        output, _ = await tool.communicate()
    finally:
        await end(tool)
    if tool.returncode != 0:
        with log.open("ab") as errors:
            errors.write(output)
        raise HarnessError(f"'{Path(command[0]).name} {command[1]}' failed; see {log}")
    return output.decode()


async def until(obstacle: Callable[[], Awaitable[str | None]], failure: type[Exception] = HarnessError) -> None:
    """Polls until `obstacle` names none. Raises `failure` with the last one if that takes too long."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while problem := await obstacle():
        if time.monotonic() > deadline:
            raise failure(f"after {PATIENCE_SECONDS} s, {problem}")
        await asyncio.sleep(0.4)


def leaves(error: BaseException) -> list[BaseException]:
    """The errors in nested groups."""
    if not isinstance(error, BaseExceptionGroup):
        return [error]
    return [leaf for each in error.exceptions for leaf in leaves(each)]
