"""A private PostgreSQL or Redis, which tests/stores/servers runs."""

import asyncio
import contextlib
import os
import tempfile
from asyncio.subprocess import PIPE, STDOUT
from collections.abc import AsyncIterator
from pathlib import Path

from chaos.children import output_of
from chaos.plan import Fault, Kind

_SCRIPT = Path(__file__).resolve().parents[1] / "stores" / "servers"
_UNDERTAKER = 'read -r _; cat "$TEST_SERVERS_DIR"/*/*log; "$@"; rm -r "$TEST_SERVERS_DIR"'
"""The server is nobody's child. This ends it once its input closes, which it does even if the harness is killed."""


class Database:
    def __init__(self, server: str, port: int, directory: Path) -> None:
        self.url = ""
        self._which = [server, "--port", str(port)]
        self._log = directory / f"{server}.log"
        self._environment = dict(os.environ)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        # Not with the logs: PostgreSQL may run as another user, who cannot reach those.
        home = self._environment["TEST_SERVERS_DIR"] = tempfile.mkdtemp(prefix="troupe-chaos-", dir="/tmp")
        Path(home).chmod(0o755)
        with self._log.open("ab") as log:
            undertaker = await asyncio.create_subprocess_exec(
                *("sh", "-c", _UNDERTAKER, "sh", str(_SCRIPT), "down", *self._which),
                stdin=PIPE,
                stdout=log,
                stderr=STDOUT,
                env=self._environment,
                start_new_session=True,
            )
        try:
            self.url = (await self._script("up")).strip()
            yield
        finally:
            await undertaker.communicate(b"\n")

    async def interrupt(self, fault: Fault) -> None:
        """Returns once the server answers again."""
        await self._script("kill" if fault.kind == Kind.DATABASE_KILL else "stop")
        await asyncio.sleep(fault.length)
        await self._script("up")

    async def _script(self, command: str) -> str:
        return await output_of([_SCRIPT, command, *self._which], self._log, self._environment)
