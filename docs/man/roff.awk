# What the converters share.

function escape(text,    result, i, letter) {
    for (i = 1; i <= length(text); i++) {
        letter = substr(text, i, 1)
        result = result (letter == "\\" ? "\\e" : letter == "-" ? "\\-" : letter == "'" ? "\\(aq" : letter)
    }
    return "\\&" result
}

# Starts a section unless it is the current one, and otherwise a paragraph if `macro` is one.
function enter(name, macro) {
    if (section != name) {
        print ".SH " name
    }
    if (macro != "" && (section == name || macro == ".TP")) {
        print macro
    }
    section = name
}

function trim(text) {
    sub(/^ +/, "", text)
    sub(/ +$/, "", text)
    return text
}
