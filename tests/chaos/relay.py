"""Carries the members' traffic to the brokers on loopback, and can hold it back."""

import asyncio
import contextlib
import struct
from collections.abc import Iterator

_CLIENT_ID_AT = 14
"""A request starts with its size, API key, version and correlation id, and the length of its client id."""


class Direction:
    """One way of a member's link. As with TCP, what is sent during a cut arrives once the cut ends."""

    def __init__(self) -> None:
        self._open = asyncio.Event()
        self._open.set()
        self._latency = 0.0

    @contextlib.contextmanager
    def cut(self) -> Iterator[None]:
        self._open.clear()
        try:
            yield
        finally:
            self._open.set()

    @contextlib.contextmanager
    def slowed(self, seconds: float) -> Iterator[None]:
        self._latency = seconds
        try:
            yield
        finally:
            self._latency = 0.0

    async def carry(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, first: bytes = b"") -> None:
        """Returns once the end of the stream has crossed too."""
        with contextlib.suppress(OSError):
            while data := first or await source.read(1 << 20):
                first = b""
                if self._latency:
                    await asyncio.sleep(self._latency)
                await self._open.wait()
                sink.write(data)
                await sink.drain()
        await self._open.wait()
        sink.close()


class Link:
    def __init__(self) -> None:
        self.requests = Direction()
        self.answers = Direction()


class Relay:
    """Tells members apart by their client id, which is `mMEMBER.ANYTHING`."""

    def __init__(self, members: int) -> None:
        self.links = [Link() for _ in range(members)]

    async def listen(self, port: int, broker_port: int) -> asyncio.Server:
        async def serve(from_member: asyncio.StreamReader, to_member: asyncio.StreamWriter) -> None:
            # A broker that is down, or a member that is killed, ends only this connection.
            gone = OSError, asyncio.IncompleteReadError, asyncio.CancelledError
            with contextlib.closing(to_member), contextlib.suppress(*gone):
                header = await from_member.readexactly(_CLIENT_ID_AT)
                client = await from_member.readexactly(*struct.unpack(">h", header[-2:]))
                link = self.links[int(client[1:].partition(b".")[0])]
                from_broker, to_broker = await asyncio.open_connection("127.0.0.1", broker_port)
                with contextlib.closing(to_broker):
                    await asyncio.gather(
                        link.requests.carry(from_member, to_broker, header + client),
                        link.answers.carry(from_broker, to_member),
                    )

        return await asyncio.start_server(serve, "127.0.0.1", port)
