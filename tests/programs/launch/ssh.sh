#!/bin/sh
# Stands in for ssh: runs the command on this machine, with as few variables as a login on another would have.
while [ "${1#-}" != "$1" ]; do
    shift
done
shift
# A folder of its own, since Open MPI's daemon removes the one that another is about to use.
exec env -i HOME="$HOME" TMPDIR="$(mktemp -d)" PATH=/usr/bin:/bin THROUGH_SSH=yes sh -c "$*"
