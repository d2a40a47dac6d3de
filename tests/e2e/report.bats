#!/usr/bin/env bats
# p2ptrace report: what a browser makes of the page.
# shellcheck disable=SC2034,SC2154 # variables shared with jobs.bash

load helpers
load ../programs/hang/jobs
load ../programs/machine/helpers
load ../programs/setup/nodes
load ../programs/report/pages

CASES=$TOP/tests/cases

setup() {
    common_setup
    prepare_for_jobs
    P2PSIM_DEVICES=2
}

case_a() {
    P2PSIM_REFUSE_PEER=1-0 P2PTRACE_DIR=${1:-p2ptrace-out} run -1 traced "$BUILD/tests/cases/peer-enable-fortran"
}

hang_says() {
    # shellcheck disable=SC2053 # it is a glob
    [[ $(p2ptrace hang 2>&1) == *$1 ]]
}

# hang_in GLOB RANKS COMMAND...: leaves the journals of a job that was killed once `hang` said that of it.
hang_in() {
    mpi=openmpi
    start_job "${@:2}"
    PAUSE=0.2 await_in_job hang_says "$1"
    destroy_job
}

generate() {
    P2PTRACE_STALL=10 P2PTRACE_DIR=p2ptrace-out traced "$BUILD/tests/scale-generate" "$@"
}

@test "case A: check's words come first, with the source, the stack and the calls before" {
    case_a
    make_page 1 --source-root "$TOP"
    local enable words
    enable=$(line_of "$CASES/peer_enable.f90" ENABLE)
    words=$(p2ptrace check --json | jq -c '.findings[0] | [.message, .evidence[].text, .advice]')
    look 'texts("h1, .finding .sentence, .advice span")' 'texts("dd.check")[0]' \
        'all(".finding > .source .own").map(line => line.dataset.line + line.textContent).join().trim()' \
        'texts(".finding > details > .stack .own span")[0]' \
        'texts(".calls td.call").map(call => call.split("(")[0]).join()' 'texts(".calls .own.failed td").at(-1)' \
        'texts(".matrix td b")' 'all(".advice")[0].getBoundingClientRect().bottom < 1000'
    assert_seen "$words" "$(p2ptrace check | tail -n 1)" "$enable$(sed -n "${enable}p" "$CASES/peer_enable.f90")" \
        "$CASES/peer_enable.f90:$enable" "$(sql 'SELECT group_concat(name) FROM calls WHERE depth = 0')" \
        "peer_enable.f90:$enable" '["on","failed"]' true
}

@test "case B: the peer matrix and the PCI tree; and the keyboard opens a stack" {
    local switch=pci0000:00/0000:00:01.0/0000:01:00.0
    pci_device $switch/0000:02:00.0/0000:10:00.0
    pci_device $switch/0000:02:01.0/0000:18:00.0
    iommu_group 0000:10:00.0 3 DMA
    P2PSIM_NO_PEER=0-1,1-0 case_b
    make_page 0
    look 'texts(".lead .badge, .matrix td b")' \
        'all(".tree .gpu").map(gpu => all(".tree li").filter(li => li.contains(gpu))
            .map(li => li.querySelector("code").textContent).join("/")).join(" ")' \
        'all(".tree li").length' 'texts(".tree small").map(facts => facts.match(/IOMMU [^,]*/)[0])' \
        'all(".stack")[0].checkVisibility()' 'all(".finding summary")[0].focus()' Tab Enter \
        'all(".stack")[0].checkVisibility()'
    assert_seen '["note","no","no"]' "$switch/0000:02:00.0/0000:10:00.0 $switch/0000:02:01.0/0000:18:00.0" 7 \
        '["IOMMU translated in group 3","IOMMU off"]' false null true
}

@test "case C: a clean run has the rank-to-GPU map and summary's figures; on paper nothing is folded" {
    unset P2PSIM_DEVICES
    case_c 4 1 local
    make_page 0
    look --media print --scheme dark 'texts(".lead .badge, .finding, #hang")' 'texts(".node h4, .node b").join()' \
        'texts(".node small")' 'all(".figures")[0].querySelectorAll("tbody tr").length' \
        'all("tbody tr").filter(row => row.closest("table") == all(".figures")[1]).map(row => row.cells[2].textContent)' \
        'all(".matrix").map(matrix => matrix.checkVisibility())' 'getComputedStyle(document.body).backgroundColor'
    p2ptrace summary --json >summary.json
    assert_seen '["clean"]' "node0,rank 0,rank 2,node1,rank 1,rank 3" \
        "$(jq -c '[.ranks | sort_by(.host)[].gpus[].gpu]' summary.json)" "$(jq '.traffic | length' summary.json)" \
        "$(jq -c '[.sites[].name]' summary.json)" "[true,true]" "rgb(255, 255, 255)"
}

@test "case D beside a good run: the hang leads, and the diff has diff's words" {
    local program=$BUILD/tests/cases/in-place-hang-openmpi
    LD_LIBRARY_PATH=$BUILD/tests/cases/old:$LD_LIBRARY_PATH P2PTRACE_DIR=good traced on_mpi openmpi 2 "$program"
    OMPI_MCA_coll_hcoll_enable=1 hang_in 'all-arrived: *ranks 0-1: inside*libhcoll*' 2 "$program"
    make_page 1 good p2ptrace-out --source-root "$TOP"
    look 'texts(".lead .badge, dd.hang").map(text => text.split(":")[0])' "$ARROWS" \
        'texts("#b-hang .sentence").concat(texts("#b-hang .seen")).some(text => text.includes("libhcoll"))' \
        'all("a").filter(a => !document.getElementById(a.getAttribute("href").slice(1))).length' \
        'texts(".brief :is(h3, p, tbody td, tbody th), dd.diff").join("").replace(/\s/g, "")'
    assert_equal "${lines[*]:0:4}" '["warning in B","no-hang","all-arrived"] ranks 0-1 > the operation itself true 0'
    COLUMNS=1000 p2ptrace diff good p2ptrace-out >diff.txt || true
    assert_equal "${lines[4]}" "$({ tail -n 1 diff.txt | sed 's/\.$//' && head -n -1 diff.txt; } | tr -d ' \n')"
}

@test "case E, on a dark telephone" {
    traced "$BUILD/tests/shared-array-shared"
    make_page 1 --source-root "$TOP"
    look --width 360 --scheme dark 'texts(".finding .rule")' 'document.documentElement.scrollWidth' \
        'getComputedStyle(document.body).backgroundColor' 'texts(".evidence .source .own")[0]'
    assert_seen '["allocation-overwritten"]' 360 "rgb(20, 23, 28)" "$(grep -w FILL "$CASES/shared_array.c" | sed 's/^ *//')"
}

@test "a cycle is drawn rank by rank, with those that queue behind it" {
    hang_in 'deadlock: ranks 1-3 *rank 0: inside MPI_Recv*rank 4: inside MPI_Barrier*for ranks 0-3*' 5 \
        "$PROGRAMS/openmpi/c" send_cycle
    make_page 1
    look "$ARROWS" "$UNTIDY_BOXES" 'texts(".box.culprit .who")' 'texts(".group .what")' 'all("section")[0].id'
    assert_seen "rank 0 > rank 2; rank 1 >> rank 2; rank 2 >> rank 3; rank 3 >> rank 1; \
rank 4 > all of ranks 1-3; rank 4 > rank 0" "[]" '["rank 1","rank 2","rank 3"]' \
        "$(p2ptrace hang --json | jq -c '[.groups[].message]')" hang
}

@test "a long cycle is drawn as a few ranks and the rest" {
    hang_in 'deadlock: ranks 0-8 *rank 9: inside MPI_Allreduce*' 10 "$BUILD/tests/report/openmpi/halo" 9
    make_page 1
    look "$ARROWS" "$UNTIDY_BOXES"
    assert_seen "rank 0 >> rank 1; rank 1 >> rank 2; rank 2 >> ranks 3-8; rank 9 > all of ranks 0-8; \
ranks 3-8 >> rank 0; ranks 3-8 >> ranks 3-8" "[]"
}

@test "a chain ends at its culprit" {
    hang_in 'missing-rank: *rank 4: outside*spinning*ranks 0-3: inside MPI_Recv*' 5 "$PROGRAMS/openmpi/c" chain_to_loop
    make_page 1
    look "$ARROWS" "$UNTIDY_BOXES" 'texts(".box.culprit text")'
    assert_equal "${lines[*]:0:2}" "rank 0 > rank 1; rank 1 > rank 2; rank 2 > rank 3; rank 3 > rank 4 []"
    assert_contains "${lines[2]}" '["rank 4","outside any call","messages.c:'
}

@test "a wait for any is told from a wait for all" {
    hang_in 'missing-rank: *rank 0: inside MPI_Waitany*waiting for any of ranks 1-2*' 3 \
        "$PROGRAMS/openmpi/c" waitany_with_a_way_out
    make_page 1
    look "$ARROWS" 'texts(".waits figcaption")[0].includes("dashed")'
    assert_seen "rank 0 > any rank 1; rank 0 > any rank 2; rank 1 > rank 0" true

    rm -r p2ptrace-out
    hang_in 'missing-rank: *rank 0: inside MPI_Recv*waiting for any of ranks 1-2*' 3 \
        "$PROGRAMS/openmpi/c" wildcard_with_a_way_out
}

@test "a wait for the GPU ends at its work" {
    mkfifo gate
    P2PSIM_BLOCK=cuEventSynchronize:$PWD/gate hang_in 'gpu-stuck: *rank 1: inside*rank 0: inside*' 2 \
        "$PROGRAMS/openmpi/c" kernel_never_ends
    make_page 1
    look "$ARROWS" "$UNTIDY_BOXES" 'texts(".box.culprit .who")'
    assert_seen "rank 0 > rank 1; rank 1 > GPU work" "[]" '["rank 1","GPU work"]'
}

@test "1,000 ranks in one collective are one box; if all differ, the page says what it leaves out" {
    generate 1000 4 loop hung
    p2ptrace merge -o alike.db
    make_page 1 alike.db
    look "$ARROWS" "$UNTIDY_BOXES" 'texts(".tag")' 'all(".node").length'
    assert_seen "rank 0 >> rank 500; rank 500 >> rank 0; ranks 1-499,501-999 > rank 500" "[]" \
        '["culprit","culprit","998 ranks"]' 125

    sqlite3 alike.db "UPDATE frame SET offset = offset + process * 4096, line = line + process WHERE level = 0"
    make_page 1 alike.db
    look 'texts(".box .what").at(-1)' "$UNTIDY_BOXES" 'all(".group").length' 'texts("#hang > .left-out").at(-1)'
    assert_seen "995 more groups" "[]" 500 "Left out: 500 of 1000 groups. See p2ptrace hang --all."
}

# Writes many.db, of a program with so many failing lines.
fail_on_lines() {
    { echo 'int cudaSetDevice(int), cudaGetLastError(void); int main(void) {' &&
        seq "$1" | sed 's/.*/cudaSetDevice(9); cudaGetLastError();/' && echo 'return 1; }'; } >many.c
    cc -g many.c -o many -L"$BUILD/sim" -lcudart
    run -1 traced ./many
    p2ptrace merge -o many.db
}

@test "thousands of findings with huge names stay under 10 MB, and the rest are counted" {
    fail_on_lines 2000
    assert_equal "$(p2ptrace check --json many.db | jq '.findings | length')" 2000
    make_page 1 many.db --source-root .
    look 'all(".finding").length' 'all(".lead-up").length' 'texts("#findings > .left-out").at(-1)' \
        'texts("#finding-50 .calls .own td").at(-1)' 'texts("#finding-50 .lead-up .left-out")[0].slice(0, 26)'
    assert_seen 1000 50 "Left out: 1000 of 2000 findings. See p2ptrace check --all." many.c:51 "Left out: 86 earlier calls"

    sqlite3 many.db "UPDATE frame SET function = printf('%.3000c', '\"'), file = printf('%.3000c', '<') WHERE level = 0"
    make_page 1 many.db many.db
    grep -q "the rest of this text is left out" page.html
    grep -q "Left out: [0-9]* of 2000 findings" page.html
}

@test "dropped calls are said to be dropped" {
    P2PTRACE_MAX_SIZE=1M generate 1 100000 distinct finished
    make_page 0
    look 'texts(".omission").join()' 'texts("#traffic .gap").join()' 'texts("dt").join()'
    local dropped
    dropped=$(sql "SELECT dropped_calls FROM process")
    ((dropped > 0))
    assert_contains "${lines[0]}" "every rule, on rank 0: $dropped calls were dropped"
    assert_contains "${lines[1]}" "rank 0: $dropped calls were dropped"
    assert_equal "${lines[2]}" check,hang,limits
}

@test "hostile names stay text, in every section" {
    generate 3 4 loop hung
    p2ptrace merge -o hung.db
    case_a failed
    p2ptrace merge failed -o failed.db
    local trace evil="'</title></style></svg>\"''><x-evil onclick=1>&lt;%s%n' || char(27, 8238) || CAST(x'ff' AS TEXT)"
    for trace in hung.db failed.db; do
        sqlite3 $trace "UPDATE process SET host = $evil, executable = $evil, command = json_array('', '<x-evil>');
            UPDATE frame SET function = $evil, file = $evil, line = 1; UPDATE module SET path = $evil;
            UPDATE gpu SET name = $evil, uuid = $evil || device, pci = $evil;
            UPDATE property SET value = $evil || '/' || $evil WHERE name GLOB 'gpu.*';
            UPDATE payload SET args = json_set(args, '$.evil', '<x-evil>');
            UPDATE site SET name = '<x-evil>' WHERE name IN ('MPI_Wait', 'cudaGetDeviceCount');
            INSERT INTO blind_spot SELECT id, 'mpi', $evil FROM process"
    done
    mv failed.db '<x-evil>.db'
    make_page 1 hung.db '<x-evil>.db' --source-root .
    iconv -f utf-8 -t utf-8 page.html >/dev/null
    look 'all("x-evil, [onclick], script, [style], [src]").length' 'texts("#b-ranks h4")[0]' \
        '["title", "#diff", ".waits", ".group", ".stack", ".calls", ".omission", ".gpus", ".tree", ".figures", "footer"]
            .filter(part => !texts(part).join().includes("<x-evil"))' 'all("section").every(s => s.matches("main > *"))'
    assert_seen 0 '</title></style></svg>"'\''><x-evil onclick=1>&lt;%s%n\x1b\xe2\x80\xae\xff' "[]" true
}

@test "the page's policy would stop a script, and the browser's complaint fails a test" {
    case_a
    make_page 1
    sed -i 's|<main>|<script>document.title = "ran"</script>&|' page.html
    LD_LIBRARY_PATH='' run -1 "$TOP/tests/programs/report/browser.py" page.html 'document.title == "ran"'
    assert_equal "${lines[0]}" false
    assert_contains "$output" "Content Security Policy"
}
