#!/usr/bin/env python3
"""Usage: kills.py BUILD KILLS [SEED]. Kills victim.c at random moments, and holds each trace against what it saw return."""

import collections
import contextlib
import pathlib
import random
import shutil
import signal
import sqlite3
import struct
import subprocess
import sys
import tempfile

THREADS = 4
PHASES = ("start", "wrap", "polls", "exit")
FIRST_SPAN_NS = 10_000_000


class Fault(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Fault(message)


def run_victim(build, folder, phase, delay_ns, spooled):
    """Returns the calls that each thread saw return, or None if the program ended before the kill."""
    progress = folder / "progress"
    progress.write_bytes(bytes(16 * THREADS))
    environment = {
        "LD_PRELOAD": str(build / "libp2ptrace.so"),
        "LD_LIBRARY_PATH": str(build / "sim"),
        "P2PTRACE_DIR": str(folder),
        "P2PTRACE_LAUNCH": "launch",
        "P2PTRACE_MAX_SIZE": "1M",
        "P2PTRACE_QUIET": "1",
        "P2PSIM_PENDING": "300",
        **({"P2PTRACE_SPOOL": str(folder / "spool")} if spooled else {}),
    }
    command = [build / "tests/victim", progress, phase, str(delay_ns)]
    status = subprocess.run(command, env=environment, check=False).returncode
    require(status in (0, -signal.SIGKILL), f"the program ended with {status}")
    return dict(struct.iter_unpack("QQ", progress.read_bytes())) if status else None


def p2ptrace(build, *words, allowed):
    result = subprocess.run([build / "p2ptrace", *words], capture_output=True, text=True, check=False)
    require(result.returncode in allowed and not result.stderr, f"{words[0]} gave {result}")


def count_missing(db, thread, returned):
    """The returned calls that the trace lacks. Each stretch of them must reach into the gap that it declares."""
    gap_start, gap_end = db.execute("SELECT gap_start_ns, gap_end_ns FROM process").fetchone()
    rows = db.execute(
        """SELECT iif(name = 'cuMemsetD32Async', (SELECT value FROM json_each(args) LIMIT 1 OFFSET 1), NULL),
                  iif(end_ns IS NULL, 0, repeats), start_ns FROM calls WHERE thread = ?""",
        (thread,),
    ).fetchall()
    position = missing = previous_start = 0
    for number, repeats, start in [*rows, (returned, None, 2**63)]:
        if number is not None and number > position:
            in_gap = gap_end and previous_start <= gap_end and start >= gap_start
            require(in_gap, f"thread {thread} lacks calls {position} to {number - 1}, outside any gap")
            missing += number - position
            position = number
        if repeats is not None:
            require(number in (None, position), f"thread {thread} has call {number} at {position}")
            position += repeats
            previous_start = start
    require(position <= returned + 1, f"thread {thread} has {position} calls, but saw {returned} return")
    return missing


def check_database(path, returned):
    """Returns whether calls were dropped, and whether a thread was among folded polls."""
    with contextlib.closing(sqlite3.connect(path)) as db:
        dropped, damaged = db.execute("SELECT dropped_calls, damaged_records FROM process").fetchone()
        missing = sum(count_missing(db, thread, count) for thread, count in returned.items() if thread)
        require(damaged == 0, f"{damaged} records are damaged")
        # Each thread may have counted a call that it had not yet written.
        require(missing <= dropped <= missing + THREADS, f"{missing} calls are missing, and {dropped} counted")
        polling = db.execute(
            "SELECT 1 FROM calls WHERE name = 'cuStreamQuery' AND (end_ns IS NULL OR repeats BETWEEN 2 AND 299)"
        ).fetchone()
        return dropped > 0, polling is not None


def examine(build, launch, returned):
    """Returns where the kill landed, going by what it left behind."""
    is_starting = sum(returned.values()) == 0
    is_writing = any(launch.glob("*.db.*.new"))
    has_exited = any(launch.glob("*.db"))
    if not has_exited and not any(path.exists() for path in launch.glob("*.journal")):
        require(is_starting, "calls returned, and there is no trace")
        return "start"
    p2ptrace(build, "check", launch, allowed=(0, 3))
    p2ptrace(build, "recover", launch, allowed=(0,))
    (database,) = launch.glob("*.db")
    has_wrapped, is_polling = check_database(database, returned)
    signs = {"start": is_starting, "exit": is_writing, "after the write": has_exited, "polls": is_polling, "wrap": has_wrapped}
    return next((phase for phase, sign in signs.items() if sign), "elsewhere")


def main(build, kills, seed):
    generator = random.Random(seed)
    landed = collections.Counter(dict.fromkeys(PHASES, 0))
    spans = dict.fromkeys(PHASES, FIRST_SPAN_NS)
    for attempt in range(50 * kills):
        phase = min(PHASES, key=landed.get)
        if landed[phase] >= kills / len(PHASES):
            print(f"{sum(landed.values())} kills:", ", ".join(f"{count} {name}" for name, count in landed.items()))
            return
        delay_ns = 1 + int(generator.random() * spans[phase])
        spooled = generator.random() < 0.25
        folder = pathlib.Path(tempfile.mkdtemp(prefix="p2ptrace-kill-"))
        try:
            returned = run_victim(build, folder, phase, delay_ns, spooled)
            place = returned and examine(build, folder / "launch", returned)
        except Fault as fault:
            sys.exit(f"attempt {attempt}, {delay_ns} ns into '{phase}': {fault}; see {folder}")
        shutil.rmtree(folder)
        if place:
            landed[place] += 1
        # The span settles a little beyond the phase's length on this machine, so that its end is hit too.
        if phase in ("start", "exit"):
            is_late = place != "start" if phase == "start" else place in (None, "after the write")
            spans[phase] *= 0.7 if is_late else 1.05
    sys.exit(f"too few kills landed in each phase: {dict(landed)}")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(pathlib.Path(sys.argv[1]).resolve(), int(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 1)
