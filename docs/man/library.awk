# Converts the opening of docs/recording.md, and its table of variables.

function plain(text) {
    gsub(/\]\([^)]*\)|[][`]/, "", text)
    sub(/^See below$/, "set by the launcher", text)
    return escape(text)
}

/^#/ { heading = $0; next }
heading == "# Recording" && /^    / && section == "" { enter("SYNOPSIS"); print escape(trim($0)); next }
heading == "# Recording" && section != "" {
    if ($0 == "") {
        enter("DESCRIPTION", ".PP")
    } else {
        print plain($0)
    }
}
heading == "## Variables" && /^\| `/ {
    split($0, cells, / *\| */)
    enter("ENVIRONMENT", ".TP")
    print ".B " plain(cells[2])
    print plain(cells[3]) "."
    print "Default:\n" plain(cells[4]) "."
}
