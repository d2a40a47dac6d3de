#!/usr/bin/env python3
"""Usage: gpu.py BUILD calls|torch. Prints what tracing adds on a real GPU. NSYS says where Nsight Systems is."""
import os
import sys

from runs import BUILD, TRACED, Best, print_load, run, scratch_folder, total

SHARED, STATIC = f"{BUILD}/gpu/bench-calls-shared", f"{BUILD}/gpu/bench-calls-static"
TRAIN = [sys.executable, os.path.join(os.path.dirname(os.path.realpath(__file__)), "train.py")]
NSYS = [os.environ.get("NSYS", "nsys"), "profile", "--force-overwrite=true", "--output=profile"]
PASSES = 5
TORCH_RUNS = 3
MPI = {"allreduce": "MPI_Allreduce, host", "bcast-host": "MPI_Bcast, host", "bcast-device": "MPI_Bcast, device"}
CUDA = {"set-device": "cudaSetDevice", "synchronize": "cudaStreamSynchronize", "launch": "Kernel launch"}
THREADS = ["threads-1", "threads-16"]


def print_table(best, rows, ways):
    print(f"\n{'':22} {'untraced':>9}" + "".join(f"{way:>17}" for way in ways))
    for name, label in rows.items():
        print(f"{label:22} {best['bare', name]:9.0f}" + "".join(f"{best.added(way, name):17.0f}" for way in ways), flush=True)


def time_calls():
    best = Best()
    mpi, cuda = PASSES * list(MPI), PASSES * list(CUDA)
    print(f"Nanoseconds added to a call, 10 frames deep, best of {PASSES} passes")
    best.time_calls("bare", [SHARED, *mpi, *PASSES * THREADS, *cuda])
    best.time_calls("p2ptrace", [SHARED, *mpi], TRACED)
    best.time_calls("full journal, 8M", [SHARED, *mpi], {**TRACED, "P2PTRACE_MAX_SIZE": "8M"})
    best.time_calls("nsys -t mpi", [*NSYS, "--trace=mpi", "--mpi-impl=openmpi", "--sample=none", SHARED, *mpi])
    print_table(best, MPI, ["p2ptrace", "full journal, 8M", "nsys -t mpi"])
    best.time_calls("shared runtime", [SHARED, *cuda], TRACED)
    best.time_calls("static, CUPTI", [STATIC, *cuda], {**TRACED, "P2PTRACE_CUPTI": "on"})
    best.time_calls("static, no CUPTI", [STATIC, *cuda], {**TRACED, "P2PTRACE_CUPTI": "off"})
    best.time_calls("nsys", [*NSYS, "--trace=cuda", "--sample=none", SHARED, *cuda])
    best.time_calls("nsys backtraces", [*NSYS, "--trace=cuda", "--sample=process-tree", "--cudabacktrace=all:0", SHARED, *cuda])
    print_table(best, CUDA, ["shared runtime", "static, CUPTI", "static, no CUPTI", "nsys", "nsys backtraces"])
    best.time_calls("p2ptrace", [SHARED, *PASSES * THREADS], TRACED)
    one, many = (best["p2ptrace", name] for name in THREADS)
    print(f"\nMPI_Comm_rank, traced: {one:.0f} ns on 1 thread, {many:.0f} on each of 16, {many / one:.2f} times")


def time_torch():
    best = Best()
    ways = {"traced": TRACED, "without device queries": {**TRACED, "P2PTRACE_DEVICE_QUERIES": "off"}}
    calls = {}
    for _ in range(TORCH_RUNS):
        for way, settings in {"bare": None, **ways}.items():
            seconds, printed = run(TRAIN, settings)
            calls[way] = total("SELECT sum(calls) FROM site")
            best.note(way, "whole run", seconds)
            for size, loop in map(str.split, printed.splitlines()):
                best.note(way, f"{size} loop", float(loop))
    for way in ways:
        print(f"PyTorch, {way}, {calls[way]:,} calls, best of {TORCH_RUNS}")
        for name in "small loop", "large loop", "whole run":
            bare, traced = best["bare", name], best[way, name]
            print(f"  {name}: {bare:.2f} s untraced, {traced:.2f} s traced, {traced / bare:.3f} times")


with scratch_folder():
    {"calls": time_calls, "torch": time_torch}[sys.argv[2]]()
print_load()
