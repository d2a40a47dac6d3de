#!/usr/bin/env python3
"""Usage: repeat_text.py JOURNAL. Adds 1 MiB of calls that all differ, each with 47 copies of one 16 KB text."""
import struct
import sys

BLOCK_BYTES, VALUES, ID = 32768, 48, 9000
FACTS, CALLS = 1, 2
TEXT, SIGNATURE, SITE = 1, 5, 6
TEXT_TAG = 0x7E57A6ED << 32
RETURNED = 1


def fact(kind, number, body):
    body += bytes(-len(body) % 8)
    return struct.pack("<HHI", 1 + len(body) // 8, kind, number) + body


def block(serial, kind, records):
    body = b"".join(records)
    return (struct.pack("<QII", serial, kind, len(body) // 8) + body).ljust(BLOCK_BYTES, b"\0")


def call(number):
    values = struct.pack(f"<{VALUES}Q", number, *[TEXT_TAG | ID] * (VALUES - 1))
    return struct.pack("<HBBIIiQQIHBB", 5 + VALUES, RETURNED, 0, ID, 1, 0, number, number, 1, 0, VALUES, 0) + values


names = range(ID + 1, ID + 1 + VALUES)
facts = [fact(TEXT, ID, b"x" * 15999 + b"\0"), *(fact(TEXT, name, b"p%d\0" % name) for name in names),
         fact(SIGNATURE, ID, struct.pack("<6I", *[ID + 1] * 2, 0, 0, VALUES, 0) +
              b"".join(struct.pack("<4I", name, 0, 0, 0) for name in names)),
         fact(SITE, ID, struct.pack("<6I", ID, 0, ID + 1, ID + 1, ID + 1, 0))]
with open(sys.argv[1], "ab") as journal:
    journal.write(block(ID, FACTS, facts))
    for first in range(1, 32 * 75, 75):
        journal.write(block(ID + first, CALLS, map(call, range(first, first + 75))))
