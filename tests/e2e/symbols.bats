#!/usr/bin/env bats
# Functions and source lines, from programs that each test builds its own way.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a process of its own; checks.bash sets variables

load helpers
load ../programs/rules/checks

setup() {
    common_setup
}

# build COMPILER SOURCE FLAG...
build() {
    "$1" -I"$BATS_TEST_DIRNAME/../sim/include" "$SOURCES/$2" "${@:3}" -L"$BUILD/sim" -lcudart -o app
}

trace_app() {
    run traced ./app
}

found_at() {
    report '.findings[0] | "\(.function) \(.line)"'
}

assert_inner_line() {
    assert_equal "$(found_at)" "choose $(line_of "$SOURCES/inlined.c" INNER)"
}

# assert_no_line NOTE
assert_no_line() {
    run p2ptrace check
    assert_contains "$output" " at app+0x"
    assert_contains "$output" "$1"
    refute_contains "$output" "inlined.c"
}

@test "an inlined call has its own line and its caller's" {
    for flags in "-g" "-gdwarf-4 -no-pie" "-g -flto" "-g -gz" "-g -gsplit-dwarf" "-gdwarf-4 -gsplit-dwarf"; do
        read -ra words <<<"$flags"
        build cc inlined.c -O2 "${words[@]}"
        trace_app
        assert_inner_line
        run p2ptrace show --stack --depth 0
        assert_contains "$output" "$(place_of inlined.c INNER) in choose (inlined)"
        assert_contains "$output" "$(place_of inlined.c OUTER) in main"
    done
    assert_equal "$(sql "SELECT function FROM frames WHERE call = 1 AND level < 2 ORDER BY level" | xargs)" "choose main"
}

@test "clang's debug information is read too" {
    command -v clang || skip "needs clang"
    build clang inlined.c -O2 -g
    trace_app
    assert_inner_line
}

@test "C++ names are demangled" {
    build c++ names.cpp -O2 -g
    trace_app
    assert_equal "$(found_at)" "solver::Grid<float>::place $(line_of "$SOURCES/names.cpp" METHOD)"
}

@test "Fortran has its own names, lines and language" {
    build gfortran names.f90 -g
    trace_app
    assert_equal "$(found_at)" "devices::choose $(line_of "$SOURCES/names.f90" PROCEDURE)"
    assert_contains "$(p2ptrace show --stack)" "$(place_of names.f90 CALLER) in placement"
    assert_equal "$(sql "SELECT DISTINCT depth, language FROM calls ORDER BY 1" | xargs)" "0|fortran 1|c"
}

@test "Fortran is recognised without debug information" {
    build gfortran names.f90
    trace_app
    assert_equal "$(found_at)" "devices::choose null"
    assert_equal "$(sql "SELECT language FROM calls WHERE depth = 0")" fortran
}

@test "nvcc's launch stubs and the toolkit's templates are passed over" {
    PATH=$PATH:/usr/local/cuda/bin
    command -v nvcc || skip "needs nvcc"
    for level in 0 2; do
        nvcc -g "-O$level" -cudart shared "$SOURCES/launch.cu" "$SOURCES/launch_configuration.c" -o app
        trace_app
        assert_equal "$(sql "SELECT line FROM calls WHERE name GLOB '*cuda[ML]*' ORDER BY id" | xargs)" \
            "$(line_of "$SOURCES/launch.cu" TEMPLATE) $(line_of "$SOURCES/launch.cu" CHEVRONS)"
    done
}

@test "without debug information there is the function, the offset and a hint" {
    build cc inlined.c -O1
    trace_app
    assert_no_line "build it with -g"
    assert_equal "$(found_at)" "main null"
}

@test "a rebuilt binary never lends its lines, with or without a build id" {
    for id in sha1 none; do
        build cc inlined.c -O2 -g "-Wl,--build-id=$id"
        trace_app
        assert_inner_line
        build cc inlined.c -O0 -g "-Wl,--build-id=$id"
        assert_no_line "has changed since the run"
    done
    assert_equal "$(sql "SELECT note FROM module WHERE path LIKE '%/app'")" "has changed since the run"
}

@test "a binary that is gone, or is now a FIFO, gives the offset and a note" {
    build cc inlined.c -g
    trace_app
    rm app
    assert_no_line "is gone"
    mkfifo app
    assert_no_line "is not a regular file"
}

@test "a separate debug file is used only if it belongs to the binary" {
    for id in sha1 none; do
        build cc inlined.c -O0 -g "-Wl,--build-id=$id"
        objcopy --only-keep-debug app other.debug
        build cc inlined.c -O2 -g "-Wl,--build-id=$id"
        objcopy --only-keep-debug app app.debug
        objcopy --strip-all --add-gnu-debuglink=app.debug app
        trace_app
        assert_inner_line
        mv other.debug app.debug
        assert_no_line "build it with -g"
    done
}

@test "a call through CUDA Fortran's library is the program's" {
    build cc binding.c -g -shared -fPIC
    mv app libcudafor.so
    build gfortran binding.f90 -g "$PWD/libcudafor.so"
    trace_app
    assert_findings error device-ordinal-out-of-range
    assert_contains "$output" "$(place_of binding.f90 BOUND)"
    assert_equal "$(sql "SELECT language FROM calls WHERE depth = 0")" fortran
}

@test "a Python that has line information does not lend it to a script's calls" {
    mkdir site-packages own
    echo 'int cudaSetDevice(int); int choose(void) { return cudaSetDevice(9); }' >extension.c
    echo 'int choose(void); int main(void) { return choose() != 0; }' >interpreter.c
    local folder note
    for folder in site-packages own; do
        cc -shared -fPIC extension.c -L"$BUILD/sim" -lcudart -o $folder/extension.so
        cc -g interpreter.c "$PWD/$folder/extension.so" -o python3.12
        run -1 traced ./python3.12
        assert_equal "$(found_at)" "choose null"
        note+=$(report '.findings[0].note')$'\n'
    done
    assert_equal "$note" "called from Python, whose lines are not recorded
$(pwd -P)/own/extension.so has no line information here; build it with -g
"
}
