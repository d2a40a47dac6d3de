#!/usr/bin/env bats
# Someone else's trace: its text stays text, nothing in it is run or fetched, and it can be read wherever it lies.

load helpers
load ../damage/damage
load ../programs/rules/checks

setup() {
    common_setup
    SERVER=
}

teardown() {
    [ -z "$SERVER" ] || kill "$SERVER"
    chmod -R u+w .
}

# Quotes, markup, a format, an escape sequence, a C1 control, a bidi override, invalid UTF-8 and a forged line.
POISON=$'\'"\\); DROP TABLE call; --</script><b>%n\e]0;x\a\xc2\x9b\xe2\x80\xae\xff\r\nFORGED'

# poison FILE [COLUMN...]: appends it to every text, and inside JSON, but for the columns named.
poison() {
    python3 - "$POISON" "$@" <<'END'
import json, os, sqlite3, sys
poison, spared = os.fsencode(sys.argv[1]), sys.argv[3:]
def inside(value):
    if isinstance(value, dict):
        return {**{key: inside(each) for key, each in value.items()}, inside("key"): 1}
    return value + poison.decode(errors="replace") if isinstance(value, str) else value
db = sqlite3.connect(sys.argv[2])
db.create_function("inside", 1, lambda text: text and json.dumps(inside(json.loads(text))))
for table, column in db.execute("""SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
                                   WHERE t.type = 'table' AND c.type = 'TEXT'""").fetchall():
    if column in ("args", "details"):
        db.execute(f"UPDATE {table} SET {column} = inside({column})")
    elif f"{table}.{column}" not in spared:
        db.execute(f"UPDATE {table} SET {column} = {column} || CAST(? AS TEXT)", (poison,))
db.commit()
END
}

prints_plain_text() {
    goes_on
    run -1 env LC_ALL=C.UTF-8 grep -anP '[\p{Cc}\p{Cf}]|^FORGED' stdout stderr
    cat stdout stderr | iconv -f UTF-8 -t UTF-8 >/dev/null
    [ "$(head -c 1 stdout)" != "{" ] || jq -e length stdout
    cat stdout >>printed
}

@test "every text of a database stays text, through every command" {
    local name
    for name in mistakes-shared halo-hasty hang-nccl-first; do
        recording "$name"
        # With their names intact, the calls still lead to findings, which quote the rest.
        poison merged.db site.api site.name property.name environment.name sample.reason counter.kind buffer.{kind,role}
        each_reader prints_plain_text merged.db
    done
    poison merged.db
    each_reader prints_plain_text merged.db
    grep -qF '\x1b]0;x\x07\xc2\x9b\xe2\x80\xae\xff\x0d\x0aFORGED' printed
    assert_equal "$(sqlite3 out.db "SELECT hex(name) FROM calls" | cksum)" "$(sqlite3 merged.db "SELECT hex(name) FROM calls" | cksum)"
}

@test "a journal's names of parameters do not become SQL" {
    recording killed
    LC_ALL=C sed -i "s/ordinal\x00/');--\x1b\"\x00/; s/device\x00/a'.\".b\x00/" "${FILES[0]}"
    each_reader prints_plain_text trace
    p2ptrace recover trace
    assert_contains "$(sqlite3 trace/*.db "SELECT args FROM calls WHERE name = 'cuDeviceGet' LIMIT 1")" "\"');--\\u001b\\\"\":0"
}

@test "any bytes may be in the path of a trace, its files and the output" {
    recording halo-restarted
    local folder="file:é ?mode=memory&a=%41#${POISON//\//}"
    mv "${FILES[0]}" "trace/$folder.journal"
    touch "trace/$folder-stray.db"
    mv trace "$folder"
    each_reader prints_plain_text "$folder"
    p2ptrace recover "$folder" >stdout 2>stderr
    prints_plain_text
    p2ptrace merge "$folder/$folder.db" -o "$folder.db"
    assert_equal "$(p2ptrace show "$folder.db" | wc -l)" "$(p2ptrace show sound/rank0* | wc -l)"
}

@test "a view, a generated column or a virtual table in place of a table is refused, and not run" {
    recording mpi-device
    local stand_in
    for stand_in in \
        "VIEW gpu AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT 1 process, i device, i uuid, i pci, i name FROM n" \
        "TABLE gpu(process, device, uuid, pci); INSERT INTO gpu VALUES(1, 0, 0, 0);
         ALTER TABLE gpu ADD name AS (instr(printf('%.*c', 9000000, 'a'), printf('%.*cb', 4000000, 'a')))" \
        "VIRTUAL TABLE gpu USING fts4(process, device, uuid, pci, name)"; do
        cp sound/* trace
        edit "${FILES[1]}" "DROP TABLE gpu; CREATE $stand_in"
        each_reader goes_on_and_says trace "cannot read rank1.vm.771.db: damaged: its table "
    done
}

@test "a user's own index, column, table, view and trigger change nothing" {
    recording mpi-device
    edit "${FILES[1]}" "CREATE INDEX by_site ON call(site); ALTER TABLE call ADD note; CREATE TABLE mine(x); ANALYZE;
        CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT * FROM n;
        CREATE TRIGGER trap AFTER INSERT ON call BEGIN SELECT count(*) FROM endless; END"
    run -0 capped check trace
    assert_equal "$(capped show --stack trace | cksum)" "$(p2ptrace show --stack sound | cksum)"
    assert_equal "$(ask trace "SELECT count(*) FROM sqlite_master WHERE type IN ('index', 'trigger')")" 0
}

@test "a module that is a FIFO, a device, a folder or huge is passed over" {
    recording mistakes-shared
    mkfifo pipe
    cp "$BUILD/tests/rules-shared" huge
    truncate -s 1T huge || skip "this file system has no sparse files of that size"
    local path
    for path in "$PWD/pipe" /dev/zero "$PWD" "$PWD/huge"; do
        edit "${FILES[0]}" "UPDATE module SET path = '$path'"
        run -1 capped check trace
        run -0 capped show --stack trace
        [[ $output =~ "is not a regular file"|"has changed since the run" ]]
    done
}

@test "a debuginfod server is never asked" {
    python3 -u -m http.server --bind 127.0.0.1 0 >announced 2>requests 3>&- &
    SERVER=$!
    until grep -q port announced; do kill -0 "$SERVER"; done
    DEBUGINFOD_URLS=http://127.0.0.1:$(grep -oP 'port \K\d+' announced)
    export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
    strip -o stripped "$BUILD/tests/recorder-shared"
    P2PTRACE_DIR=sound traced ./stripped basic
    each_reader goes_on sound
    assert_equal "$(<requests)" ""

    # The same library does ask, when left to itself.
    eu-addr2line -e stripped 0x1000
    grep -q "GET /buildid/" requests
}

@test "links do not make recover write or delete outside the trace" {
    scenario killed_between_calls
    mkdir outside trace
    mv "$(only_trace journal)" outside/spooled.journal
    echo precious >outside/notes
    ln -s ../outside/spooled.journal trace/a.journal
    ln -s ../outside/notes trace/a.db
    cp outside/spooled.journal trace/b.journal
    ln -s ../outside/notes trace/b.journal.original
    ln -s ../outside/new trace/b.db
    cp outside/spooled.journal trace/c.journal
    ln -s ../outside/spooled.journal trace/c.journal.original
    ln -s ../outside/notes trace/d.journal
    local before
    before=$(find outside -printf '%p %s %T@ %i\n')
    # shellcheck disable=SC2016 # the inner shell expands it, and hands its pid on
    run -2 bash -c 'ln -s ../outside/notes "trace/c.db.$(uname -n).$$.new"; exec p2ptrace recover trace'
    assert_contains "$output" "cannot recover trace/d.journal: not a p2ptrace journal"
    assert_equal "$(find outside -printf '%p %s %T@ %i\n')" "$before"
    assert_equal "$(find trace -mindepth 1 -printf '%f:%y\n' | sort | xargs)" "a.db:f b.db:f c.db:f d.journal:l"
}

@test "a trace in a read-only folder is read, damaged or not" {
    # Without its capabilities, root is bound by permissions as anyone is.
    local user=(env)
    [ "$EUID" -ne 0 ] || user=(setpriv --bounding-set=-all --inh-caps=-all)
    "${user[@]}" true || skip "root cannot give up its capabilities here"
    recording halo-restarted
    p2ptrace recover "${FILES[0]}"
    rm "${FILES[0]}"
    truncate -s -5000 trace/*.db
    chmod -R a-w trace
    run ! "${user[@]}" touch trace/new
    local reader words
    for reader in "${READERS[@]}"; do
        read -ra words <<<"$reader"
        assert_equal "$("${user[@]}" p2ptrace "${words[@]}" trace 2>&1 | cksum)" "$(p2ptrace "${words[@]}" trace 2>&1 | cksum)"
    done
    run -2 "${user[@]}" p2ptrace recover trace
    assert_contains "$output" "Permission denied"
}

@test "analyses and recoveries can all run at once" {
    scenario killed_between_calls
    local round copy jobs job expected
    mkdir sound
    for copy in {1..24}; do cp "$(only_trace journal)" "sound/$copy.journal"; done
    expected=$(p2ptrace show sound | cksum)
    for round in {1..4}; do
        cp -r sound "$round"
        jobs=()
        for copy in a b; do
            p2ptrace recover "$round" >/dev/null &
            jobs+=($!)
            p2ptrace show "$round" >"shown-$copy" 2>&1 &
            jobs+=($!)
        done
        for job in "${jobs[@]}"; do wait "$job"; done
        assert_equal "$(cksum <shown-a) $(cksum <shown-b)" "$expected $expected"
        assert_equal "$(find "$round" -type f | sed 's/.*\.//' | uniq -c | xargs)" "24 db"
    done
}
