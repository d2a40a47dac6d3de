#!/usr/bin/env bats
# p2ptrace report: its options and exit codes, and the files that it reads and writes.
# shellcheck disable=SC2030,SC2031 # each test has its own variables

load helpers
load ../programs/report/pages

setup() {
    common_setup
    export P2PTRACE_QUIET=1
    P2PSIM_REFUSE_PEER=1-0 run -1 traced "$BUILD/tests/peer-enable-static"
    p2ptrace merge -o run.db
}

# from_source PATH [LINE]: reports as if the program had been built from that file, with the root `root`.
from_source() {
    sqlite3 run.db "UPDATE frame SET file = '$1', line = ${2:-1} WHERE line NOT NULL"
    make_page 1 run.db --source-root root
}

assert_no_source() {
    refute_contains "$(<page.html)" 'class="source"'
    assert_contains "$(grep 'No source for' page.html)" "$1"
}

@test "without --source-root the page holds no source" {
    make_page 1
    refute_contains "$(<page.html)" ENABLE
    make_page 1 --source-root "$TOP/tests/"
    assert_contains "$(<page.html)" ENABLE
    refute_contains "$(<page.html)" "matched by the end"
}

@test "a trace's path cannot leave the source root, and names only regular files that are not hidden" {
    mkdir -p root/folder root/.git root-beside
    echo SECRET | tee secret.c root/.env root/.git/config >root-beside/other.c
    ln -s ../secret.c root/link.c
    ln -s .. root/up
    ln -s .env root/settings.c
    mkfifo root/pipe.c
    local path
    for path in "$PWD"/{secret.c,root-beside/other.c,root/{../secret.c,link.c,up/secret.c,folder,pipe.c,.env}} \
        .git/config settings.c \
        ../secret.c folder/../../secret.c up/secret.c link.c /build/link.c "$(printf 'a/%.0s' {1..3000})a.c"; do
        from_source "$path"
        refute_contains "$(<page.html)" SECRET
        assert_no_source "it is not a file under the source root"
    done
}

@test "a file is found through links within the root, and by the longest tail of another machine's path" {
    mkdir -p real/src
    ln -s real root
    echo SHALLOW >real/main.c
    echo DEEP >real/src/main.c
    ln -s src/main.c real/alias.c
    local path
    for path in /build/app/src/main.c ../src/main.c /build/obj/../src/./main.c "$PWD/root/alias.c"; do
        from_source "$path"
        assert_contains "$(<page.html)" 'data-line="1">DEEP'
    done
    from_source /build/app/main.c
    assert_contains "$(<page.html)" "<code>main.c</code> — matched by the end of its path"
}

@test "source with CRLF, tabs, Latin-1, markup, a huge line and no last line end" {
    mkdir root
    {
        printf '\xef\xbb\xbfa\tb\r\n' && printf 'caf\xe9\ncaf\xc3\xa9\n</pre><b>\x1b\n'
        head -c 3000000 /dev/zero | tr '\0' x && printf '\nlast'
    } >root/odd.c
    from_source odd.c 4
    look 'texts(".finding > .source .line")' 'texts(".finding > .source .own")'
    assert_seen '["a       b","café","café","</pre><b>\\x1b","'"$(printf 'x%.0s' {1..200})"'…","last"]' \
        '["</pre><b>\\x1b"]'
}

@test "a file that is too short, binary or huge gives no excerpt, and the page says why" {
    mkdir root
    echo one >root/short.c
    printf 'a\0b\n' >root/binary.c
    truncate -s 1G root/huge.c
    from_source short.c 2147483647
    assert_no_source "it has no line 2147483647"
    from_source binary.c
    assert_no_source "it is not text"
    from_source huge.c
    assert_no_source "it is too large"
}

@test "check's options choose the findings and the exit code" {
    make_page 0 --ignore 'peer-*'
    assert_contains "$(<page.html)" "No findings (1 ignored)"
    make_page 0 --rule hang
    make_page 1 --rule 'peer-*' --fail-on error
    printf 'rule=peer-* function=main\nrule=hang\n' >known.txt
    make_page 0 --suppressions known.txt
    assert_contains "$(<page.html)" "No findings (1 suppressed)"
    assert_contains "$(<page.html)" "known.txt:2: rule=hang"
}

@test "exit codes for two traces, and for too little evidence" {
    P2PTRACE_DIR=good traced "$BUILD/tests/peer-enable-static"
    make_page 0 good good
    assert_contains "$(grep '<h1' page.html)" "The same"
    make_page 1 run.db run.db
    make_page 1 good run.db --ignore 'peer-*'
    assert_contains "$(grep '<h1' page.html)" "cudaDeviceEnablePeerAccess fails only in B"

    cp run.db other.db
    sqlite3 other.db "UPDATE process SET rank = 1"
    run -2 p2ptrace report run.db other.db -o page.html
    assert_contains "$output" "no rank can be read in both traces"

    sqlite3 run.db "DELETE FROM call"
    make_page 3 run.db
    make_page 3 good run.db
    assert_contains "$(<page.html)" "no calls to compare"
}

@test "--launch chooses among launches with one id, or compares two" {
    export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 P2PTRACE_DIR=again
    traced "$BUILD/tests/peer-enable-static"
    P2PSIM_REFUSE_PEER=1-0 run -1 traced "$BUILD/tests/peer-enable-static"
    make_page 0 --launch 1
    make_page 1 --launch 2
    make_page 1 --launch 1,2
    assert_contains "$(<page.html)" "fails only in B"
}

@test "a file that cannot be read is named once, and the rest is reported" {
    echo junk >"$(echo p2ptrace-out/*/)junk.db"
    run -1 p2ptrace report -o page.html
    assert_equal "$(grep -c 'cannot read junk.db' page.html)" 1
}

@test "two runs whose every rank differs in every way, with huge names, stay under 10 MB" {
    P2PTRACE_DIR=hung traced "$BUILD/tests/scale-generate" 60 40 loop hung
    p2ptrace merge hung -o a.db
    local quotes="printf('%.990c', '\"')"
    sqlite3 a.db "UPDATE frame SET function = $quotes || process, file = $quotes || process, offset = offset + process;
        UPDATE process SET host = $quotes || id;
        UPDATE payload SET failed = 1, result = 5, args = json_set(args, '$.x', $quotes);
        INSERT INTO gpu SELECT process.id, value, host || value, host, host FROM process, json_each('[0,1,2,3,4,5,6,7]');
        INSERT INTO blind_spot SELECT id, 'mpi', host FROM process;
        INSERT INTO environment SELECT id, 'UCX_' || id, host FROM process"
    cp a.db b.db
    sqlite3 b.db "UPDATE environment SET value = 'x' || value; UPDATE payload SET result = 6 + process"
    make_page 1 a.db b.db
    assert_equal "$(grep -oP 'Left out: \d+ of \d+ \K(finding|group|node|row|line)' page.html | sort -u | xargs)" \
        "finding group line node row"
}

@test "each of several jobs has its figures" {
    P2PTRACE_DIR=launch traced "$BUILD/tests/scale-generate" 3 4 loop finished
    p2ptrace merge launch -o jobs.db
    sqlite3 jobs.db "UPDATE process SET job = 'job' || (rank % 2)"
    p2ptrace check jobs.db
    make_page 0 jobs.db
    p2ptrace summary --all jobs.db | grep ^Job >expected
    assert_equal "$(wc -l <expected)" 2
    diff expected <(grep -oP 'class="job">\K[^<]*' page.html | sort -u)
}

# refused MESSAGE ARGUMENT...
refused() {
    run -2 p2ptrace report "${@:2}"
    assert_contains "$output" "$1"
    assert_equal "${#lines[@]}" 1
}

@test "bad usage and bad files are named, and leave every file as it was" {
    echo earlier >page.html
    cp run.db renamed.html
    local before
    before=$(ls && cksum page.html renamed.html run.db)
    refused "report needs -o FILE.html"
    refused "unexpected argument 'c'" a b c -o page.html
    refused "--launch needs a number" --launch 1,x -o page.html
    refused "no-such-rule" --rule no-such-rule -o page.html
    refused "absent" absent -o page.html
    refused "absent" run.db absent -o page.html
    mkdir merged && cp run.db merged
    refused "no trace in this folder; to read a merged file, name the file itself" merged -o page.html
    rm -r merged
    refused "cannot use absent as the source root: No such file" --source-root absent -o page.html
    refused "cannot use run.db as the source root: Not a directory" --source-root run.db -o page.html
    refused "cannot write absent/page.html: No such file" -o absent/page.html
    refused "cannot write run.db" run.db -o run.db
    refused "cannot write renamed.html: it holds a trace" -o renamed.html
    refused "No space left" -o /dev/full
    assert_equal "$(ls && cksum page.html renamed.html run.db)" "$before"
}

@test "a write that a signal ends leaves the earlier file and no other, through a link too" {
    echo earlier >page.html
    ln -s page.html link.html
    local before command
    before=$(ls && cksum page.html run.db)
    for command in "report -o page.html" "report -o link.html" "export -o link.html" "merge -o run.db"; do
        # shellcheck disable=SC2086 # it is several words
        run -$((128 + $(kill -l XFSZ))) prlimit --fsize=1000 --core=0 p2ptrace $command
    done
    assert_equal "$(ls && cksum page.html run.db)" "$before"
}

@test "a link stays a link, a private file stays private, and /dev/stdout can be appended to" {
    install -m 600 /dev/null private.html
    ln -s private.html page.html
    make_page 1
    assert_equal "$(stat -c '%F %a' page.html private.html | xargs)" "symbolic link 777 regular file 600"
    echo earlier >log
    p2ptrace report -o /dev/stdout >>log || [ $? -eq 1 ]
    cmp log <(echo earlier && cat private.html)
}

@test "one trace always gives one page, on the standard output too" {
    make_page 1
    cmp page.html <(p2ptrace report -o -)
}

@test "on each recording from a real GPU, it exits as check does and has the same findings" {
    local archive trace status
    for archive in "$TOP"/tests/recordings/*.tar.gz; do
        tar -xzf "$archive" --one-top-level="recorded/${archive##*/}"
    done
    for trace in recorded/*/*.db recorded/killed.tar.gz/raw; do
        status=0
        p2ptrace check --json "$trace" >check.json || status=$?
        make_page "$status" "$trace"
        assert_equal "$(grep -oP 'class="rule">\K[^<]*' page.html || true)" "$(jq -r '.findings[].rule' check.json)"
        run -1 grep "trace changed while" page.html
    done
}
