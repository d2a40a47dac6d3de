#!/usr/bin/env python3
"""Usage: diff.py BUILD. Prints what `p2ptrace diff` takes on a million calls a side, beside reading them."""
import json
import os
import shutil
import subprocess
import sys
import tempfile

BUILD = os.path.realpath(sys.argv[1])
CHANGES = 100
CASES = [
    ("A loop of 12 calls", ("loop", 1, 0), ("loop", 1, CHANGES)),
    ("1,000 calls in random order", ("random", 1, 0), ("random", 1, CHANGES)),
    ("Unrelated: two random orders", ("random", 1, 0), ("random", 2, 0)),
    ("No two calls alike", ("distinct", 1, 0), ("distinct", 1, CHANGES)),
]


def record(folder, arguments):
    shutil.rmtree(folder, ignore_errors=True)
    subprocess.run([f"{BUILD}/tests/bench-diff-calls", *map(str, arguments)], check=True,
                   env=dict(os.environ, LD_PRELOAD=f"{BUILD}/libp2ptrace.so", P2PTRACE_DIR=folder, P2PTRACE_QUIET="1",
                            P2PTRACE_MAX_SIZE="unlimited", UCX_TLS="self,sm"))
    return folder


def measure(*command):
    """Seconds of processor time, peak MiB and the output."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        output = child.stdout.read()
        usage = os.wait4(child.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, json.loads(output)


def compare(label, a, b, planted):
    read, _, calls = measure(f"{BUILD}/tests/bench-diff-read", a, b)
    diff, peak, result = measure(f"{BUILD}/p2ptrace", "diff", "--json", a, b)
    found = result["differences"]
    # A figure counts only if every call was there, and just the planted changes were found.
    if calls < 1_999_900 or not result["complete"] or (planted and found != planted):
        sys.exit(f"{label}: {found} differences in {calls} calls")
    print(f"{label:30} {found:11} {read:8.2f} {diff:8.2f} {diff / read:12.1f} {peak:9.0f}", flush=True)


print("\np2ptrace diff on a million calls a side, in processor time\n")
print(f"{'':30} {'differences':>11} {'read, s':>8} {'diff, s':>8} {'diff / read':>12} {'peak MiB':>9}")
with tempfile.TemporaryDirectory() as scratch:
    for name, of_a, of_b in CASES:
        compare(name, record(f"{scratch}/a", of_a), record(f"{scratch}/b", of_b), of_b[2])
