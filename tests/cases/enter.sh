# shellcheck shell=bash
# Source this in bash, after `make`, to follow docs/cases/. It moves to a new folder with the cases' sources, where
# programs are built for simulated GPUs, and MPI keeps to this machine.

P2P_TESTS=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
BUILD=$(realpath "${BUILD:-$P2P_TESTS/../build}")
export P2P_TESTS BUILD PATH=$BUILD:$P2P_TESTS/cases:$PATH
export CPATH=$P2P_TESTS/sim/include LIBRARY_PATH=$BUILD/sim LD_LIBRARY_PATH=$BUILD/sim
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_pml=ob1 \
    OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1 UCX_TLS=self,sm

cd "$(realpath "$(mktemp -d -t cases.XXXXXX)")" || return
cp "$P2P_TESTS"/cases/*.{c,f90} .

# A made-up /sys, with both GPUs under one host bridge.
(
    # shellcheck disable=SC2034 # the helpers put it there
    BATS_TEST_TMPDIR=$PWD
    # shellcheck source=../programs/machine/helpers.bash
    . "$P2P_TESTS/programs/machine/helpers.bash"
    gpus_under_host_bridge
)
# shellcheck disable=SC2031 # the same as they chose
export P2PTRACE_SYSFS=$PWD/sys
