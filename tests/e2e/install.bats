#!/usr/bin/env bats
# make install, uninstall and dist.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a process of its own; bats sets variables

load helpers
load ../programs/launch/installed

make_here() {
    env -u MAKEFLAGS -u DESTDIR make -s -C "$BATS_TEST_DIRNAME/../.." BUILD="$BUILD" "$@"
}

setup_file() {
    TARBALL=$(make_here dist | sed -n 's/ needs glibc .*//p')
    export TARBALL
}

setup() {
    common_setup
    cp -r "$BUILD/sim" "$BUILD/tests/peer-enable-static" .
}

unpack() {
    tar -xzf "$TARBALL"
    mv p2ptrace-*-linux-* "$1"
}

# The files that the loader has started, by its logs.
loaded() {
    sed -n 's/.*calling init: //p' loader.* | sort -u
}

@test "installed, it uses nothing of the build" {
    make_here install PREFIX="$PWD/prefix"
    assert_traces prefix/bin/p2ptrace LD_DEBUG=libs "LD_DEBUG_OUTPUT=$PWD/loader"
    assert_contains "$(loaded)" "$PWD/prefix/lib/libp2ptrace.so"
    refute_contains "$(loaded)" "$(realpath "$BUILD")/"
    assert_equal "$(PATH=$PWD/prefix/bin:/usr/bin MANPATH='' man -w p2ptrace-run)" \
        "$PWD/prefix/share/man/man1/p2ptrace-run.1"
}

@test "DESTDIR and PREFIX may hold spaces, and uninstall removes its own files alone" {
    local places=("DESTDIR=$PWD/a stage" "PREFIX=/it's here" "LIBDIR=/it's here/lib64") top="a stage/it's here"
    make_here install "${places[@]}"
    [ -f "$top/lib64/libp2ptrace.so" ]
    [ -f "$top/share/doc/p2ptrace/LICENSE" ]
    assert_traces "$top/bin/p2ptrace"
    touch "$top/bin/other"
    make_here uninstall "${places[@]}"
    assert_equal "$(find "a stage" -type f)" "$top/bin/other"
}

@test "install refuses a LIBDIR where the library would not be found" {
    run ! make_here install PREFIX="$PWD/prefix" LIBDIR="$PWD/elsewhere"
    assert_contains "$output" "LIBDIR must be"
    [ ! -e prefix ]
}

@test "install builds no simulator and no test" {
    run -0 make_here -n install BUILD="$PWD/fresh"
    assert_contains "$output" analyze/main.c
    refute_contains "$output" "/obj/sim/"
    refute_contains "$output" "/fresh/tests/"
}

@test "the moved tarball, through a link, needs only glibc" {
    unpack moved
    ln -s moved/bin/p2ptrace link
    assert_traces ./link LD_DEBUG=libs "LD_DEBUG_OUTPUT=$PWD/loader"
    assert_contains "$(loaded)" "$PWD/moved/lib/p2ptrace/p2ptrace-libunwind.so.8"
    assert_equal "$(loaded | grep -vE "^$PWD/(moved|sim)/|/(ld-linux.*|lib(c|m|dl|rt|pthread))\.so|^$")" ""
}

@test "the program never gets a bundled library" {
    unpack moved
    local names
    mapfile -t names < <(find moved/lib/p2ptrace -type f -printf '%f\n' | sed 's/^p2ptrace-//')
    assert_contains "${names[*]}" libunwind.so.8
    assert_equal "$(moved/bin/p2ptrace run "$BUILD/tests/own-libraries" "${names[@]}" 2>/dev/null)" \
        "$("$BUILD/tests/own-libraries" "${names[@]}")"
    assert_equal "$(moved/bin/p2ptrace run printenv LD_LIBRARY_PATH 2>/dev/null)" "$LD_LIBRARY_PATH"
}

@test "a plain preload finds the bundle, by a link or by a path that a change of folder breaks" {
    unpack moved
    mkdir broken
    echo "not a library" | tee broken/libsqlite3.so.0 broken/liblzma.so.5 >"broken/libunwind-$(uname -m).so.8"
    ln -s "$(moved/bin/p2ptrace --library)" link.so
    for library in "$PWD/link.so" moved/lib/libp2ptrace.so; do
        run -0 env P2PTRACE_QUIET=1 LD_LIBRARY_PATH="$PWD/broken:$PWD/sim" LD_PRELOAD="$library" \
            "$BUILD/tests/own-libraries"
        assert_equal "$output" "no unwinder is global"
        assert_contains "$(moved/bin/p2ptrace show --stack)" __libc_start_main
    done
}

@test "a path that LD_PRELOAD cannot hold is reached through a link, or refused with the cause" {
    unpack "a b:c"
    assert_traces "a b:c/bin/p2ptrace"
    assert_contains "$(HOME=$PWD XDG_CACHE_HOME='' "a b:c/bin/p2ptrace" --library)" "$PWD/.cache/p2ptrace/"
    for cache in "$PWD/a b:c" "$PWD/peer-enable-static"; do
        XDG_CACHE_HOME=$cache run -2 "a b:c/bin/p2ptrace" run true
        assert_contains "$output" "LD_PRELOAD cannot hold the space"
    done
}

@test "each bundled library has its licence and its source's version" {
    unpack moved
    local bundled=moved/share/doc/p2ptrace/bundled entry
    for library in moved/lib/p2ptrace/* libiberty.a; do
        entry=$(grep -xF -A2 "${library##*/p2ptrace-}" "$bundled/SOURCES")
        [[ $entry =~ package:\ ([^[:space:]]+).*apt-get\ source\ [^=]+=[0-9] ]]
        [ -s "$bundled/${BASH_REMATCH[1]}/copyright" ]
    done
    grep -q "LESSER GENERAL PUBLIC LICENSE" "$bundled"/libglib*/LGPL-2.1
}
