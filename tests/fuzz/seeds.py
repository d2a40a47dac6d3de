#!/usr/bin/env python3
"""Usage: seeds.py FOLDER TRACES... Writes an excerpt of each trace file under TRACES to FOLDER/journal or /database.

An input costs in proportion to its calls and frames, and a function's second call seldom reaches new code.
"""
import collections
import contextlib
import hashlib
import itertools
import pathlib
import sqlite3
import struct
import sys

ENOUGH_CALLS, LAST_CALLS, FRAMES = 24, 4, 3

# As in include/journal.h.
BLOCK_BYTES, BLOCK_HEADER, BLOCKS_IN_USE_AT = 32768, struct.Struct("<QII"), 96
FACTS, CALLS, KEPT, SAMPLES = 1, 2, 3, 4
STACK, SIGNATURE, SITE, TALLY = 4, 5, 6, 9


def choose(calls, kind_of):
    """The first call of each kind and the last few, and then repeats while there is room."""
    seen = collections.defaultdict(itertools.count)
    turns = [0 if index >= len(calls) - LAST_CALLS else next(seen[kind_of(call)]) for index, call in enumerate(calls)]
    by_turn = sorted(range(len(calls)), key=turns.__getitem__)
    return [calls[index] for index in sorted(by_turn[:max(turns.count(0), ENOUGH_CALLS)])]


def shrink_database(path, scratch):
    scratch.write_bytes(path.read_bytes())
    with contextlib.closing(sqlite3.connect(scratch, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; CREATE TEMP TABLE chosen(id)")
        for process in db.execute("SELECT id FROM process").fetchall():
            calls = db.execute("""SELECT id, name, result, calls.end_ns IS NULL FROM call JOIN calls USING (id)
                                  WHERE process = ? ORDER BY id""", process).fetchall()
            db.executemany("INSERT INTO chosen VALUES(?)", [call[:1] for call in choose(calls, lambda call: call[1:])])
        db.executescript(f"""
            WITH RECURSIVE kept(id) AS (SELECT id FROM chosen UNION SELECT parent FROM call JOIN kept USING (id) WHERE parent)
                DELETE FROM call WHERE id NOT IN kept;
            DELETE FROM frame WHERE level >= {FRAMES} OR (process, stack) IN (SELECT process, stack FROM site EXCEPT
                SELECT process, stack FROM site WHERE (process, id) IN (SELECT process, site FROM call));
            DELETE FROM module WHERE (process, id) NOT IN (SELECT process, module FROM frame);
            DELETE FROM site WHERE (process, id) NOT IN (SELECT process, site FROM call);
            DELETE FROM payload WHERE (process, id) NOT IN (SELECT process, payload FROM call);
            DELETE FROM buffer WHERE (process, payload) NOT IN (SELECT process, payload FROM call);
            DROP VIEW calls; DROP VIEW buffers; DROP VIEW frames;
            PRAGMA page_size = 512; VACUUM""")
    return scratch.read_bytes()


def field(record, at, code="I"):
    return struct.unpack_from("<" + code, record, at)[0]


def records_of(journal, *kinds):
    for start in range(BLOCK_BYTES, len(journal), BLOCK_BYTES):
        _, kind, used = BLOCK_HEADER.unpack_from(journal, start)
        rest = journal[start + BLOCK_HEADER.size:][:used * 8] if kind in kinds else b""
        while rest and (size := field(rest, 0, "H") * 8):
            yield rest[:size]
            rest = rest[size:]


def blocks_of(kind, records):
    bodies = []
    for record in records:
        if not bodies or BLOCK_HEADER.size + len(bodies[-1]) + len(record) > BLOCK_BYTES:
            bodies.append(b"")
        bodies[-1] += record
    return [(BLOCK_HEADER.pack(1, kind, len(body) // 8) + body).ljust(BLOCK_BYTES, b"\0") for body in bodies]


def shorten(fact):
    if field(fact, 2, "H") != STACK or field(fact, 12) <= FRAMES:
        return fact
    return struct.pack("<H", 2 + FRAMES) + fact[2:12] + struct.pack("<I", FRAMES) + fact[16:16 + 8 * FRAMES]


def shrink_journal(path, _):
    journal = path.read_bytes()
    facts = {(field(fact, 2, "H"), field(fact, 4)): fact for fact in records_of(journal, FACTS)}
    calls = sorted(records_of(journal, CALLS, KEPT), key=lambda call: field(call, 16, "Q"))
    calls = choose(calls, lambda call: (field(facts[SITE, field(call, 4)], 8), call[2]))
    sites = {field(call, 4) for call in calls}
    used = {SITE: sites, SIGNATURE: {field(facts[SITE, site], 8) for site in sites},
            STACK: {field(facts[SITE, site], 12) for site in sites},
            TALLY: {number for (kind, number), fact in facts.items() if kind == TALLY and field(fact, 8) in sites}}
    kept = [shorten(fact) for (kind, number), fact in facts.items() if kind not in used or number in used[kind]]
    blocks = blocks_of(FACTS, kept) + blocks_of(CALLS, calls) + blocks_of(SAMPLES, records_of(journal, SAMPLES))
    first = bytearray(journal[:BLOCK_BYTES])
    struct.pack_into("<Q", first, BLOCKS_IN_USE_AT, 1 + len(blocks))
    return first + b"".join(blocks)


folder = pathlib.Path(sys.argv[1])
for name, pattern, shrink in ("journal", "*.journal", shrink_journal), ("database", "*.db", shrink_database):
    (folder / name).mkdir(parents=True)
    for path in (path for traces in sys.argv[2:] for path in pathlib.Path(traces).rglob(pattern) if path.is_file()):
        try:
            seed = shrink(path, folder / "scratch")
        except (sqlite3.Error, struct.error, KeyError) as error:
            print(f"{path} is no seed, being damaged: {error}", file=sys.stderr)
        else:
            (folder / name / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
