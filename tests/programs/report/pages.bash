# What the tests of `p2ptrace report` share. They load helpers first.
# shellcheck disable=SC2154 # bats sets output

TOP=$(cd "$BATS_TEST_DIRNAME/../.." && pwd -P)

# make_page STATUS [ARGUMENT]...: writes page.html, in silence.
make_page() {
    run "-$1" p2ptrace report -o page.html "${@:2}"
    assert_equal "$output" ""
    (($(stat -c %s page.html) < 10000000))
}

# look [OPTION]... EXPRESSION...: sets `lines` to their values in the browser, which must have no complaint.
look() {
    LD_LIBRARY_PATH='' run -0 "$TOP/tests/programs/report/browser.py" page.html "$@"
}

# assert_seen VALUE...: all that `look` saw.
assert_seen() {
    assert_equal "$output" "$(printf '%s\n' "$@")"
}

# For `look`: each arrow as "from > to", or with ">>" if it is of a deadlock, and "any" if it is dashed.
# shellcheck disable=SC2016,SC2034 # it is JavaScript, for the tests
ARROWS='all(".arrow").map(a => [a.dataset.from, a.dataset.to].map(box => texts(".box .who, .frame")[box])
    .join((a.matches(".cycle") ? " >> " : " > ") + (a.matches(".any") ? "any " : ""))).sort().join("; ")'

# The same: the boxes that overlap another, are crossed by an arrow, or are too small for their text.
# shellcheck disable=SC2034
UNTIDY_BOXES='all(".box rect:last-of-type").filter((box, _, boxes) => {
    const edge = box.getBoundingClientRect();
    const covers = ({x, y}) => x >= edge.left && x <= edge.right && y >= edge.top && y <= edge.bottom;
    const points = arrow => Array.from({length: 51}, (_, i) =>
        arrow.getPointAtLength(arrow.getTotalLength() * i / 50).matrixTransform(arrow.getScreenCTM()));
    return boxes.some(other => other != box && covers(other.getBoundingClientRect()))
        || all(".arrow").flatMap(points).some(covers)
        || [...box.parentNode.querySelectorAll("text")].some(text => text.getBBox().width > box.getBBox().width);
}).map(box => box.parentNode.textContent)'
