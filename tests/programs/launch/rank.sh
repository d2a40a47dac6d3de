#!/bin/sh
# Usage: rank.sh BUILD [ARGUMENT]... Says what reached it, then makes a mistake on a simulated GPU.
echo "ssh=${THROUGH_SSH-no} preload=${LD_PRELOAD-} size=${P2PTRACE_MAX_SIZE-} other=${OTHER-} last=${2-}"
LD_LIBRARY_PATH=$1/sim "$1/tests/rules-shared" bad_device || true
