#!/bin/sh
# Usage: rank.sh LIBRARY COMMAND... Notes its process id, and becomes the command.
echo $$ >>pids
library=$1
shift
[ "${PMI_RANK-$OMPI_COMM_WORLD_RANK}" != "${UNTRACED-}" ] || library=

# Should the test itself be killed, no rank spins for ever.
# shellcheck disable=SC3045 # dash and bash have it
ulimit -t 200
# A shell's background jobs ignore Ctrl-C.
exec env --default-signal=INT LD_PRELOAD="$library" "$@"
