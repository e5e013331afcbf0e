"""The parts that cause faults and read evidence."""

import asyncio
import itertools
import struct
import tempfile
import time
import unittest
from pathlib import Path

from chaos import plan
from chaos.commits import decode_commit, finished_beyond
from chaos.evidence import Commit, Ending, Life, Place
from chaos.journal import read_journal
from chaos.log import Ownership
from chaos.relay import Relay

KINDS = list(plan.Kind)


class PlanTest(unittest.TestCase):
    def rounds(self, seed):
        return [*plan.opening(seed, KINDS), *itertools.islice(plan.sequel(seed, KINDS), 50)]

    def test_the_seed_decides(self):
        self.assertEqual(self.rounds(1), self.rounds(1))
        self.assertNotEqual(self.rounds(1), self.rounds(2))

    def test_the_opening_has_each_kind_once(self):
        for seed in range(50):
            for kinds in (KINDS, [plan.Kind.WIPE, plan.Kind.BROKER_KILL]):
                self.assertCountEqual([fault.kind for faults in plan.opening(seed, kinds) for fault in faults], kinds)

    def test_a_round_spares_the_veteran_and_the_quorum(self):
        for faults in self.rounds(1):
            self.assertLessEqual(sum(fault.kind in plan.CLUSTER_KINDS for fault in faults), 1)
            for kind in (plan.Kind.KILL, plan.Kind.WIPE):
                self.assertNotIn((kind, plan.VETERAN), [(fault.kind, fault.target) for fault in faults])


class ReadingTest(unittest.TestCase):
    def test_metadata_is_read_as_the_manual_says(self):
        self.assertEqual(finished_beyond("troupe/1 base=100 done=bA crc=dfd2467b"), {103, 104, 105})
        self.assertEqual(finished_beyond(""), set())

    def test_a_commit_with_long_metadata_is_decoded(self):
        metadata = f"troupe/1 base=100 other={'x' * 200} done=bA".encode()
        size = bytes([(len(metadata) + 1) & 0x7F | 0x80, (len(metadata) + 1) >> 7])
        value = struct.pack(">hqi", 4, 100, -1) + size + metadata + bytes(9)
        commit = decode_commit(b"\0\1\0\5chaos\0\2in\0\0\0\3", value, 7.0)
        self.assertEqual(commit, Commit(3, 100, 7.0, frozenset({103, 104, 105})))
        self.assertIsNone(decode_commit(b"\0\2\0\5chaos", value, 7.0))

    def test_ownership_follows_the_whole_lines_of_a_log(self):
        with tempfile.NamedTemporaryFile("w", buffering=1) as log:
            ownership = Ownership(Path(log.name))
            log.write("[troupe] [info] assigned in[0,1,2] in-retry[0]\n1.0 log warning lost in[1]\n[info] revoked in[0")
            self.assertEqual(ownership.partitions(), {("in", 0), ("in", 2), ("in-retry", 0)})
            log.write(",2]\n")
            self.assertEqual(ownership.partitions(), {("in-retry", 0)})

    def test_a_journal_gives_each_call_its_assignment(self):
        journal = """\
1.0 assigned 1 4
2.0 begin 1 1 4 17
3.0 end 1 done
4.0 log warning the last commit did not succeed in time (no answer), so the next owner repeats records
5.0 lost 1 4
90.0 assigned 2 4
91.0 begin 2 2 4 17
92.0 begin 3 0 5 0
93.0 end 2 do"""
        (lost, killed), calls = read_journal(Life(1, "m1.1", "SIGKILL", 94, 94), journal.splitlines(keepends=True))
        self.assertEqual((lost.ending, lost.ended, lost.warned), (Ending.LOST, 5, True))
        self.assertEqual((killed.ending, killed.ended, killed.warned), (Ending.KILLED, 94, False))
        self.assertEqual(
            [(call.name, call.place, call.assignment, call.done) for call in calls],
            [
                ("m1.1 1", Place(4, 17), lost, True),
                ("m1.1 2", Place(4, 17), killed, False),
                ("m1.1 3", Place(5, 0), None, False),
            ],
        )


class RelayTest(unittest.IsolatedAsyncioTestCase):
    """The broker is an echo."""

    async def asyncSetUp(self):
        self.heard = []
        broker = await asyncio.start_server(self.echo, "127.0.0.1", 0)
        self.relay = Relay(2)
        server = await self.relay.listen(0, broker.sockets[0].getsockname()[1])
        self.port = server.sockets[0].getsockname()[1]
        self.addCleanup(broker.close)
        self.addCleanup(server.close)

    async def echo(self, reader, writer):
        request = await reader.readexactly(18)
        self.heard.append(request[14:])
        writer.write(request)
        writer.close()

    async def ask(self, client):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        writer.write(bytes(13) + b"\4" + client)
        answer = await reader.read()
        writer.close()
        return answer[14:]

    async def hold(self, direction):
        """Cuts member 0 while member 1 makes many round trips. Returns whether the broker heard member 0."""
        with direction.cut():
            held = asyncio.create_task(self.ask(b"m0.1"))
            for _ in range(10):
                self.assertEqual(await self.ask(b"m1.1"), b"m1.1")
            self.assertFalse(held.done())
            heard = b"m0.1" in self.heard
        self.assertEqual(await held, b"m0.1")
        return heard

    async def test_a_mute_member_is_not_heard(self):
        self.assertFalse(await self.hold(self.relay.links[0].requests))

    async def test_a_deaf_member_is_heard_but_gets_no_answer(self):
        self.assertTrue(await self.hold(self.relay.links[0].answers))

    async def test_a_slow_link_delays(self):
        began = time.monotonic()
        with self.relay.links[0].answers.slowed(0.2):
            self.assertEqual(await self.ask(b"m0.1"), b"m0.1")
        self.assertGreater(time.monotonic() - began, 0.19)
