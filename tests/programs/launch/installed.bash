# Trying an installation, from a folder with a copy of sim/ and of the program peer-enable-static.

# assert_traces P2PTRACE [VARIABLE=VALUE]...: with nothing else in the environment, it finds case A's line.
assert_traces() {
    local clean=(env -i "HOME=$PWD" "LD_LIBRARY_PATH=$PWD/sim" P2PSIM_REFUSE_PEER=1-0 "${@:2}" "$1")
    rm -rf p2ptrace-out page.html
    "${clean[@]}" run ./peer-enable-static 2>run.txt || [ $? -eq 1 ]
    cat run.txt
    grep -F "error[peer-enable-contradiction]" run.txt
    "${clean[@]}" check >check.txt || [ $? -eq 1 ]
    grep -E "peer_enable.c:[0-9]+ in main" check.txt
    "${clean[@]}" report -o page.html || [ $? -eq 1 ]
    grep -q peer-enable-contradiction page.html
    # A database takes SQLite, and frames below the caller take libunwind.
    ls p2ptrace-out/*/*.db
    "${clean[@]}" show --failed --stack | grep __libc_start_main
}
