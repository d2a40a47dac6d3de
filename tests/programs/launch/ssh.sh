#!/bin/sh
# Stands in for ssh: runs the command on this machine, with as few variables as a login on another would have.
while [ "${1#-}" != "$1" ]; do
    shift
done
shift
exec env -i HOME="$HOME" PATH=/usr/bin:/bin THROUGH_SSH=yes sh -c "$*"
