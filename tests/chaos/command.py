"""What `./dev chaos` and `./dev demo NAME` share: their options, their logs and their exit status."""

import argparse
import asyncio
import contextlib
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path

from chaos.children import HarnessError, leaves

_BUILD = Path(__file__).resolve().parents[2] / "build"

Play = Callable[[Path, contextlib.AsyncExitStack], Awaitable[bool]]
"""Gets a directory for logs, and a stack that is closed at the end. Returns whether every promise held."""


def parse_options(parser: argparse.ArgumentParser, ports: int, distance: int) -> argparse.Namespace:
    """Adds the common options. The default `ports` begin at `distance` from those of the tests' Kafka."""
    add = parser.add_argument
    first_port = int(os.environ.get("TEST_KAFKA_PORT") or 19092) + distance
    add("--port", type=int, default=first_port, help=f"the first of {ports} ports on loopback (default: %(default)s)")
    add("--keep", action="store_true", help="keep the logs of a run that passes")
    add("--programs", type=Path, required=True, help="the directory of the programs; ./dev builds and passes it")
    options = parser.parse_args()
    if not 1024 <= options.port <= 65536 - ports:
        parser.error(f"--port takes a number from 1024 to {65536 - ports}, not {options.port}")
    return options


def conduct(name: str, play: Play, keep: bool) -> int:
    """Returns 0 if every promise held, 1 if one was broken, and 2 if there is no verdict. A signal ends the play."""
    _BUILD.mkdir(exist_ok=True)
    directory = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=_BUILD))

    async def guarded() -> bool:
        task = asyncio.current_task()
        assert task
        for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(each, task.cancel)
        async with contextlib.AsyncExitStack() as cleanup:
            return await play(directory, cleanup)

    status = 2
    try:
        status = 0 if asyncio.run(guarded()) else 1
    except* (HarnessError, asyncio.CancelledError) as errors:
        for error in leaves(errors):
            print(f"{name}: {str(error) or 'interrupted'}", file=sys.stderr)
    if status == 0 and not keep:
        shutil.rmtree(directory)
    else:
        print(f"The logs are in {directory}")
    return status
