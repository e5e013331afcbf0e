"""One place in the group, and the processes that fill it in turn."""

import asyncio
import contextlib
import os
import signal
import time
from asyncio.subprocess import Process
from collections.abc import Callable, Sequence
from pathlib import Path

from chaos.children import PATIENCE_SECONDS, end, spawn
from chaos.evidence import Life
from chaos.log import Ownership


class Member:
    def __init__(self, number: int, command: Callable[[Life], Sequence[str | Path]], directory: Path) -> None:
        self.lives: list[Life] = []
        self._number = number
        self._command = command
        self._directory = directory
        self._process: Process | None = None
        self._ownership: Ownership | None = None

    @property
    def name(self) -> str:
        """Of the latest process. It is its client id too."""
        return self.lives[-1].name

    def journal(self, life: Life) -> Path:
        return self._directory / f"{life.name}.log"

    def partitions(self) -> set[tuple[str, int]]:
        """Those that the running process believes to be its own."""
        return self._ownership.partitions() if self._process and self._ownership else set()

    def crashed(self) -> bool:
        return self._process is not None and self._process.returncode is not None and not self.lives[-1].signal

    async def start(self) -> None:
        life = Life(self._number, f"m{self._number}.{len(self.lives) + 1}")
        command = [*self._command(life), "-X", f"client.id={life.name}"]
        # Troupe's settings in the environment are meant for the user's own consumers.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("TROUPE_")}
        environment["TROUPE_SCHEDULER_THREADS"] = str(1 + self._number % 3)  # The first release would refuse a flag.
        self._process = await spawn(command, self.journal(life), environment)
        self._ownership = Ownership(self.journal(life))
        self.lives.append(life)

    def send(self, what: signal.Signals) -> None:
        if self._process and self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                self._process.send_signal(what)

    async def stop(self, how: signal.Signals) -> None:
        """Notes how the process ends. One that ignores the signal is killed in the end."""
        if not self._process:
            return
        process, life = self._process, self.lives[-1]
        if process.returncode is None and not life.signal:
            life.signal, life.signalled = how.name, time.time()
        self.send(how)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), PATIENCE_SECONDS)
        await end(process)
        life.ended, life.status, self._process = time.time(), process.returncode, None

    def resident_bytes(self) -> int | None:
        """Leaves out the pages of files, which come and go with the machine's cache."""
        if not self._process or self._process.returncode is not None:
            return None
        with contextlib.suppress(OSError):
            _size, resident, shared, *_ = map(int, Path(f"/proc/{self._process.pid}/statm").read_text().split())
            return (resident - shared) * os.sysconf("SC_PAGE_SIZE")
        return None
