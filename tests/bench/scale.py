#!/usr/bin/env python3
"""Usage: scale.py BUILD. Prints what large traces take, each beside the least that the task could take."""
import collections
import glob
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time

BUILD = os.path.realpath(sys.argv[1])
P2PTRACE = f"{BUILD}/p2ptrace"
FLOOR = f"{BUILD}/tests/scale-floor"
LIBRARY = f"{BUILD}/libp2ptrace.so"
RANKS = 10_000
BUSY_RANKS = 128
FULL_RANKS = 8
FULL_CALLS = 600_000  # more than a journal of the default size holds
JOURNAL_MIB = 64
Run = collections.namedtuple("Run", "seconds elapsed peak output")


def run_generator(folder, arguments, **variables):
    """Returns the most MiB that a rank took."""
    shutil.rmtree(folder, ignore_errors=True)
    return int(subprocess.check_output([f"{BUILD}/tests/scale-generate", *map(str, arguments)],
                                       env=dict(os.environ, P2PTRACE_DIR=folder, P2PTRACE_QUIET="1", **variables))) / 1024


def generate(folder, *arguments, size="unlimited"):
    """Returns the launch folder."""
    run_generator(folder, arguments, LD_PRELOAD=LIBRARY, P2PTRACE_MAX_SIZE=size)
    return glob.glob(f"{folder}/*")[0]


def measure(*command):
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read()
        usage = os.wait4(child.pid, 0)[2]
    return Run(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024, output)


def best(tries, *command, making=None):
    runs = []
    for _ in range(tries):
        if making and os.path.exists(making):
            os.remove(making)
        runs.append(measure(*command))
    return min(runs)


def report(label, run, floor, is_sound):
    if not is_sound:
        sys.exit(f"{label}: wrong result:\n{run.output[:2000]}")
    print(f"{label:44} {run.seconds:8.2f} {floor.seconds:8.3f} {run.seconds / floor.seconds:7.1f} "
          f"{run.elapsed:9.2f} {floor.elapsed:8.3f} {run.elapsed / floor.elapsed:7.1f} {run.peak:9.0f}", flush=True)


def bench_calls(scratch, calls, variety, tries):
    label = f"{calls // 1_000_000} million calls, {variety}"
    journal, = glob.glob(generate(f"{scratch}/trace", 1, calls, variety, "hung") + "/*")
    database, copy = f"{scratch}/calls.db", f"{scratch}/copy.db"
    written = best(tries, FLOOR, "convert", journal, database, making=database)
    floor = best(tries, FLOOR, "insert", database, copy, making=copy)
    report(f"writing SQLite, {label}", written, floor, 0 <= int(written.output) - int(floor.output) < 200)
    checked = best(tries, P2PTRACE, "check", "--json", database)
    report(f"check, {label}", checked, best(tries, FLOOR, "scan", database), json.loads(checked.output)["calls"] > calls)


def bench_hang(label, launch, ranks, floor):
    run = best(3, P2PTRACE, "hang", launch)
    report(label, run, floor, f"deadlock: ranks 0,{ranks // 2} " in run.output and run.output.count("\n") <= 24)


def bench_ranks(scratch):
    launch = generate(f"{scratch}/trace", RANKS, 100, "loop", "hung")
    floor = best(3, FLOOR, "open", launch)
    bench_hang(f"hang, {RANKS:,} journals", launch, RANKS, floor)
    run = measure(P2PTRACE, "check", "--json", launch)
    report(f"check, {RANKS:,} journals", run, floor, json.loads(run.output)["processes"] == RANKS)
    run = measure(P2PTRACE, "recover", launch)
    report(f"recover, {RANKS:,} journals", run, floor, run.output.count(": recovered\n") == RANKS)
    bench_hang(f"hang, {RANKS:,} databases", launch, RANKS, floor)


def bench_cores(scratch):
    """Here the floor is the same check on one core."""
    launch = generate(f"{scratch}/trace", BUSY_RANKS, 20_000, "loop", "finished")
    alone = best(3, "taskset", "-c", str(min(os.sched_getaffinity(0))), P2PTRACE, "check", "--json", launch)
    run = best(3, P2PTRACE, "check", "--json", launch)
    report(f"check, {BUSY_RANKS} ranks, all cores against one", run, alone,
           run.output == alone.output and json.loads(run.output)["processes"] == BUSY_RANKS)


def bench_full_journals(scratch, variety):
    launch = generate(f"{scratch}/trace", FULL_RANKS, FULL_CALLS, variety, "hung", size=f"{JOURNAL_MIB}M")
    bench_hang(f"hang, {FULL_RANKS} full journals, {variety}", launch, FULL_RANKS, best(3, FLOOR, "read", launch))


def bench_memory(scratch):
    arguments = (1, FULL_CALLS, "distinct", "finished")
    traced = run_generator(f"{scratch}/trace", arguments, LD_PRELOAD=LIBRARY, P2PTRACE_MAX_SIZE=f"{JOURNAL_MIB}M")
    added = traced - run_generator(f"{scratch}/trace", arguments) - JOURNAL_MIB
    print(f"\nA process that writes out a full journal of distinct calls peaks at {added:.1f} MiB beside it")


resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
print(f"\nLarge traces, on {len(os.sched_getaffinity(0))} cores with at most 1,024 open files\n")
print(f"{'':44} {'processor time, s':^25} {'elapsed time, s':^26}")
print(f"{'':44} {'task':>8} {'floor':>8} {'ratio':>7} {'task':>9} {'floor':>8} {'ratio':>7} {'peak MiB':>9}")
with tempfile.TemporaryDirectory() as temporary:
    bench_calls(temporary, 1_000_000, "loop", 3)
    bench_calls(temporary, 10_000_000, "loop", 1)
    bench_calls(temporary, 1_000_000, "distinct", 2)
    bench_calls(temporary, 1_000_000, "sendrecv", 2)
    bench_ranks(temporary)
    bench_cores(temporary)
    bench_full_journals(temporary, "loop")
    bench_full_journals(temporary, "distinct")
    bench_memory(temporary)
