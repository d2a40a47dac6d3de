"""What the benchmarks of the recorder share. The first argument of each is the build folder."""
import contextlib
import glob
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time

BUILD = os.path.realpath(sys.argv[1])
TRACED = {"LD_PRELOAD": f"{BUILD}/libp2ptrace.so", "P2PTRACE_DIR": "trace", "P2PTRACE_QUIET": "1"}

# MPI stays on shared memory and loopback.
os.environ.update(UCX_TLS="self,sm", OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,vader", OMPI_MCA_oob_tcp_if_include="lo",
                  OMPI_MCA_ess_singleton_isolated="1", OMPI_MCA_plm_rsh_agent="/bin/false",
                  OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")


@contextlib.contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        yield


def run(command, settings=None):
    """The seconds that it took, and its output."""
    shutil.rmtree("trace", ignore_errors=True)
    environment = {**os.environ, **(settings or {})}
    start = time.perf_counter()
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return seconds, done.stdout


def total(query):
    """Of one number from each process of the last run."""
    numbers = []
    for path in glob.glob("trace/*/*.db"):
        with contextlib.closing(sqlite3.connect(path)) as trace:
            numbers.append(trace.execute(query).fetchone()[0] or 0)
    return sum(numbers)


class Best(dict):
    """The least figure for each way of running and each operation."""

    def note(self, way, name, figure):
        self[way, name] = min(figure, self.get((way, name), figure))

    def time_calls(self, way, command, settings=None):
        timed = [line.split()[1:] for line in run(command, settings)[1].splitlines() if line.startswith("timed ")]
        for name, nanoseconds, _ in timed:
            self.note(way, name, float(nanoseconds))
        # A figure counts only if the trace accounts for every call, with all of its frames.
        if settings is not None and total("""SELECT sum(calls) FROM site WHERE stack_complete AND stack IN
                (SELECT stack FROM frame GROUP BY stack HAVING count(*) >= 10)""") < sum(int(row[2]) for row in timed):
            sys.exit(f"{' '.join(command)}: not every call was recorded")

    def added(self, way, name):
        return self[way, name] - self["bare", name]


def print_load():
    print(f"\nLoad average {os.getloadavg()[0]:.1f} on {len(os.sched_getaffinity(0))} cores")
