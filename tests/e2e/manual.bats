#!/usr/bin/env bats
# The manual: its commands print what it shows, and its links lead somewhere. `make refresh-manual` rewrites the output.
# shellcheck disable=SC2016 # the backquotes are Markdown's

load helpers

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd -P)
TOOLS=$ROOT/tests/programs/manual

setup() {
    common_setup
    export BUILD TMPDIR=$BATS_TEST_TMPDIR
}

@test "the README's finding" {
    "$TOOLS/pages.py" "$ROOT/README.md"
}

@test "the five cases" {
    pages=("$ROOT"/docs/cases/*-*.md)
    assert_equal "${#pages[@]}" 5
    "$TOOLS/pages.py" "${pages[@]}"
}

@test "the recipes for mpi4py and CI" {
    "$TOOLS/pages.py" "$ROOT/docs/recipes.md"
}

@test "the schema's queries give their answers, and every other page's can be run" {
    "$TOOLS/pages.py" "$ROOT/docs/schema.md"
    traced "$BUILD/tests/peer-enable-shared"
    sed -n '/^```sql$/,/^```$/{/^```/!p}' "$ROOT"/docs/*.md >queries.sql
    grep -q superseded_ns queries.sql
    sqlite3 -bail p2ptrace-out/*/*.db <queries.sql
}

@test "every relative link and anchor resolves, and the README leads to every page" {
    "$TOOLS/links.py" "$ROOT/README.md" "$ROOT"/docs/*.md "$ROOT"/docs/cases/*.md
    for page in "$ROOT"/docs/*.md; do
        assert_contains "$(<"$ROOT/README.md")" "(docs/${page##*/})"
    done
}

@test "the checks notice wrong output and broken links, and a refresh mends the output" {
    cat >page.md <<'END'
# A `heading`
[good](#a-heading), [bad](page.md#other), [worse](absent.md)
```console
$ echo 2 errors at 0x7f0000001000
1 error at 0x7f0000002000
$ echo 0x7f0000001000
0x7f0000002000
```
END
    run -1 "$TOOLS/links.py" page.md
    assert_equal "$output" $'page.md: page.md#other\npage.md: absent.md'
    run -1 "$TOOLS/pages.py" page.md
    "$TOOLS/pages.py" --refresh page.md
    assert_equal "$(grep '^[0-9]' page.md)" $'2 errors at 0x7f0000001000\n0x7f0000002000'
    "$TOOLS/pages.py" page.md
}
