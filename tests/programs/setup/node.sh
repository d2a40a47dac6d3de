#!/bin/sh
# Usage, under MPICH's mpirun: node.sh RANKS-IN-A-ROW COMMAND...
# Runs a rank on node0 or node1, each with a name and two simulated GPUs of its own.
node=$((PMI_RANK / $1 % 2))
shift
export NODE_NAME=node$node P2PSIM_DEVICES=4 CUDA_VISIBLE_DEVICES=$((2 * node)),$((2 * node + 1))
export LD_PRELOAD="$BUILD/tests/libnode-name.so $LD_PRELOAD"
exec "$@"
