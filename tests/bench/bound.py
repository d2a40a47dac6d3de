#!/usr/bin/env python3
"""Usage: bound.py BUILD CALLS [MIB]. Fails unless a trace of so many calls a rank is bounded and still right.

Two ranks run once to their end and once into a deadlock. MIB is the journal's size, if not the default.
"""
import contextlib
import glob
import json
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time

BUILD = os.path.realpath(sys.argv[1])
ROUNDS = int(sys.argv[2]) // 10
JOURNAL_MIB = int(sys.argv[3]) if len(sys.argv) > 3 else 64
MEETINGS = 20
TOTALS = {"MPI_Irecv": ROUNDS + 1, "MPI_Test": 3 * ROUNDS, "MPI_Isend": ROUNDS, "MPI_Waitall": ROUNDS,
          "MPI_Allreduce": 4 * ROUNDS, "MPI_Barrier": MEETINGS, "MPI_Sendrecv_replace": MEETINGS}
MOST_MIB_BESIDE = 16
MOST_GROWTH_KIB = 512
PATIENCE_SECONDS = 90


def require(holds, problem):
    if not holds:
        sys.exit(problem)


def start(rounds, ending, *settings):
    return subprocess.Popen(["mpirun.mpich", "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo", "-n", "2", "env",
                             "UCX_TLS=self,sm", *settings, f"{BUILD}/tests/bench-bound", str(rounds), ending],
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)


def read_reports(job):
    """The ranks' pids, resident KiB and growths."""
    return zip(*(map(int, job.stdout.readline().split()) for _ in range(2)))


def ask(command, folder):
    return json.loads(subprocess.run([f"{BUILD}/p2ptrace", command, "--json", folder], stdout=subprocess.PIPE).stdout)


def await_deadlock(folder):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while ask("hang", folder)["verdict"] != "deadlock":
        require(time.monotonic() < deadline, "the running job's deadlock was not found")


def record(folder, ending):
    size = [f"P2PTRACE_MAX_SIZE={JOURNAL_MIB}M"] if len(sys.argv) > 3 else []
    with start(ROUNDS, ending, f"LD_PRELOAD={BUILD}/libp2ptrace.so", f"P2PTRACE_DIR={folder}", "P2PTRACE_QUIET=1",
               *size) as job:
        pids, resident, growth = read_reports(job)
        try:
            if ending == "hang":
                await_deadlock(folder)
        finally:
            # Both, since a rank that outlives the other for long changes the verdict.
            for pid in pids if ending == "hang" else ():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        job.communicate()
    return max(resident), max(growth)


def count_dropped(folder):
    """Also checks the totals."""
    subprocess.run([f"{BUILD}/p2ptrace", "merge", folder, "-o", f"{folder}.db"], check=True, capture_output=True)
    trace = sqlite3.connect(f"{folder}.db")
    processes = trace.execute("SELECT id, dropped_calls, lost_facts + damaged_records FROM process").fetchall()
    require(len(processes) == 2, "a rank is missing")
    for process, dropped, lost in processes:
        totals = dict(trace.execute("SELECT name, sum(calls) FROM site WHERE process = ? GROUP BY name", [process]))
        require(TOTALS.items() <= totals.items(), f"wrong totals: {totals}")
        require(dropped > 5 * ROUNDS and lost == 0, f"{dropped} calls were dropped and {lost} facts lost")
    return processes[0][1]


def prove(folder, ending, untraced_kib, expected):
    resident, growth = record(folder, ending)
    disk = max(map(os.path.getsize, glob.glob(f"{folder}/*/*"))) / 2**20
    beside = (resident - untraced_kib) / 1024 - JOURNAL_MIB
    hang = ask("hang", folder)
    found = hang["verdict"], hang["culprits"], [finding["rule"] for finding in ask("check", folder)["findings"]]
    print(f"{ending:8} {count_dropped(folder):12,} {disk:10.1f} {beside:20.1f} {growth:12} {found[0]:>9}", flush=True)
    require(found == expected, f"found {found}, not {expected}")
    require(disk <= JOURNAL_MIB, "the trace is larger than the bound")
    require(beside < MOST_MIB_BESIDE and growth < MOST_GROWTH_KIB, "memory is not bounded")


with start(MEETINGS, "finish") as untraced:
    baseline = min(list(read_reports(untraced))[1])
print(f"{10 * ROUNDS:,} calls a rank into {JOURNAL_MIB} MiB; the totals are checked\n")
print(f"{'':8} {'dropped':>12} {'file, MiB':>10} {'beside journal, MiB':>20} {'growth, KiB':>12} {'verdict':>9}")
with tempfile.TemporaryDirectory() as scratch:
    prove(f"{scratch}/finish", "finish", baseline, ("no-hang", [], []))
    prove(f"{scratch}/hang", "hang", baseline, ("deadlock", [0, 1], ["hang"]))
