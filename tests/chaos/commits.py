"""Decodes the records of __consumer_offsets, and Troupe's commit metadata by docs/reference/formats.md."""

import base64
import struct

from chaos.admin import PARTITIONS
from chaos.evidence import RETRIES, Commit


def finished_beyond(metadata: str) -> frozenset[int]:
    sections = dict(section.split("=", 1) for section in metadata.split() if "=" in section)
    if "done" not in sections:
        return frozenset()
    bits = "".join(f"{byte:08b}" for byte in base64.urlsafe_b64decode(sections["done"] + "=="))
    offsets: set[int] = set()
    position, finished = int(sections["base"]), False
    while (zeros := bits.find("1")) >= 0:
        length, bits = int(bits[zeros : 2 * zeros + 1], 2), bits[2 * zeros + 1 :]
        if finished:
            offsets.update(range(position, position + length))
        position, finished = position + length, not finished
    return frozenset(offsets)


def _varint(data: bytes) -> tuple[int, bytes]:
    size = next(index for index, byte in enumerate(data, 1) if byte < 0x80)
    return sum((byte & 0x7F) << 7 * index for index, byte in enumerate(data[:size])), data[size:]


def decode_commit(key: bytes, value: bytes, written: float) -> Commit | None:
    """Nothing for the topic's other records. The cluster has one group, so its name is not read."""
    if key[:2] != b"\0\1" or not value:
        return None
    (partition,) = struct.unpack(">i", key[-4:])
    partition += PARTITIONS if key[:-4].endswith(RETRIES.encode()) else 0
    version, offset, _leader_epoch = struct.unpack_from(">hqi", value)
    if version != 4:
        raise ValueError(f"the brokers store commits in version {version}; teach decode_commit to read it")
    size_plus_one, rest = _varint(value[14:])
    return Commit(partition, offset, written, finished_beyond(rest[: size_plus_one - 1].decode()))
