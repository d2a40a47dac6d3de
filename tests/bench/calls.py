#!/usr/bin/env python3
"""Usage: calls.py BUILD. Prints what tracing adds to a call, to a process's start and to a run of hpcc."""
import os
import re
import shutil
import statistics

from runs import BUILD, TRACED, Best, print_load, run, scratch_folder, total

PROGRAM = f"{BUILD}/tests/bench-calls"
CALL_RUNS = 7
STARTS = 300
HPCC_RUNS = 10
ROWS = {"allreduce": "MPI_Allreduce, 4 sites x 8 counts", "wrapped": "The same once the journal is full",
        "fresh": "MPI_Allreduce, a new buffer each time", "first": "MPI_Allreduce, from a new site",
        "shuffled": "MPI_Allreduce, counts in random order", "exchange": "MPI_Irecv, MPI_Isend, MPI_Waitall",
        "poll": "MPI_Test, repeated and fruitless", "driver": "cuDriverGetVersion (simulated driver)",
        "threads-1": "MPI_Comm_rank, 1 thread", "threads-2": "MPI_Comm_rank, 2 threads at once"}
# Each is one process. Two passes of MPI_Allreduce fill the journal.
PROCESSES = [["allreduce", "first"], ["allreduce", "wrapped", "wrapped"], ["fresh"], ["shuffled"], ["exchange"],
             ["poll"], ["driver"], ["threads-1"], ["threads-2"]]


def time_calls():
    best = Best()
    has_eztrace = shutil.which("eztrace") is not None
    # Every kind of run takes its turn in each round, so that a busy moment does not favour one.
    for _ in range(CALL_RUNS):
        best.time_calls("bare", [PROGRAM, "unwind", "allreduce", "wrapped", "fresh", "first", "shuffled", "exchange",
                                 "poll", "driver"])
        best.time_calls("bare", [PROGRAM, "threads-1", "threads-2"])
        for names in PROCESSES:
            best.time_calls("traced", [PROGRAM, *names], TRACED)
        if has_eztrace:
            best.time_calls("eztrace", ["eztrace", "-t", "mpich", "-o", "trace", PROGRAM, "allreduce"])
    unwind = best["bare", "unwind"]
    print(f"Nanoseconds a call, 10 frames deep, best of {CALL_RUNS} runs\n")
    print(f"{'':38} {'untraced':>9} {'added':>9} {'added / unwind':>15}\n{'unw_backtrace':38} {unwind:9.0f}")
    for name, label in ROWS.items():
        added = best.added("traced", name)
        print(f"{label:38} {best['bare', name]:9.0f} {added:9.0f} {added / unwind:15.2f}")
    print(f"\n2 threads / 1 thread: {best['traced', 'threads-2'] / best['traced', 'threads-1']:.2f}")
    if has_eztrace:
        theirs = best.added("eztrace", "allreduce")
        print(f"eztrace adds {theirs:.0f} ns to MPI_Allreduce; ours / its: {best.added('traced', 'allreduce') / theirs:.2f}")
    else:
        print("eztrace is not installed, so it was not compared")


def time_start():
    added = statistics.median(run(["/bin/true"], TRACED)[0] - run(["/bin/true"])[0] for _ in range(STARTS))
    print(f"A process with no traced call: {1000 * added:.2f} ms added, median of {STARTS} pairs", flush=True)


def time_hpcc():
    with open("/usr/share/doc/hpcc/examples/_hpccinf.txt") as example, open("hpccinf.txt", "w") as problem:
        problem.write(re.sub(r"(?m)^2( +Ps)", r"1\1", example.read()))
    best = Best()
    for _ in range(HPCC_RUNS):
        for way, settings in ("bare", {}), ("traced", TRACED):
            command = ["mpirun.openmpi", "--oversubscribe", "-n", "2", "env", *map("=".join, settings.items()), "hpcc"]
            best.note(way, "hpcc", run(command)[0])
    calls, sites = total("SELECT sum(calls) FROM site"), total("SELECT count(*) FROM site")
    print(f"hpcc on 2 ranks, exit included, best of {HPCC_RUNS}: {best['bare', 'hpcc']:.2f} s untraced, "
          f"{best['traced', 'hpcc']:.2f} s traced, {best['traced', 'hpcc'] / best['bare', 'hpcc']:.2f} times")
    print(f"  {calls:,} calls from {sites:,} sites, so {100 * (1 - sites / calls):.2f}% had a stack seen before")


os.environ["LD_LIBRARY_PATH"] = f"{BUILD}/sim"
with scratch_folder():
    time_calls()
    time_start()
    time_hpcc()
print_load()
