# A real Slurm of one node, in a network namespace that has only the loopback.

slurm_start() {
    local home=$BATS_FILE_TMPDIR
    export SLURM_CONF=$home/slurm.conf
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/pgid
MpiDefault=none
MailProg=/bin/true
CommunicationParameters=NoInAddrAny
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
SlurmdParameters=config_overrides
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=test Nodes=node Default=YES State=UP
END
    mkdir "$home/state" "$home/spool"
    # With a second address, since the resolver takes a machine that has 127.0.0.1 alone to have none.
    unshare --net sh -c 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && exec slurmctld -D' \
        >"$home/slurmctld.log" 2>&1 3>&- &
    export CONTROLLER=$!
    until [ -s "$home/slurmctld.pid" ]; do
        kill -0 "$CONTROLLER"
        sleep 0.05
    done
    nsenter --net --target "$CONTROLLER" slurmd -D -N node >"$home/slurmd.log" 2>&1 3>&- &
    export NODE=$!
    until [ "$(in_slurm sinfo --noheader --format %t)" = idle ]; do
        kill -0 "$CONTROLLER" && kill -0 "$NODE" || return
        sleep 0.1
    done
}

slurm_stop() {
    local daemon
    for daemon in ${NODE-} ${CONTROLLER-}; do
        kill "$daemon"
        wait "$daemon" || true
    done
}

in_slurm() {
    nsenter --net --target "$CONTROLLER" "$@"
}
