#!/usr/bin/env bash
# Usage: screenshot.sh BUILD FILE.png, in the top folder. Takes the top of a deadlocked job's report.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export P2PTRACE_DIR=$work/trace P2PTRACE_STALL=2 TMPDIR=$work OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1

"$1/p2ptrace" run --timeout 4 -- mpirun.openmpi --oversubscribe -n 8 "$1/tests/report/openmpi/halo" 3 || [ $? -eq 124 ]
"$1/p2ptrace" report --source-root . -o "$work/report.html" || [ $? -eq 1 ]
tests/programs/report/browser.py "$work/report.html" --width 1000 --height 1118 --screenshot "$2"
