# Converts a help text: usage lines, a paragraph, lists of commands and options, more paragraphs, and examples.

function entry(heading, tag, text) {
    enter(heading, ".TP")
    print tag
    if (text != "") {
        print escape(text)
    }
    in_list = 1
}

/^(Usage|   or): / { enter("SYNOPSIS", ".br"); print escape(substr($0, 8)); next }
/^Commands:$/ { enter("COMMANDS"); next }
/^Examples:$/ { enter("EXAMPLES"); print ".nf"; next }
/^$/ { in_list = in_paragraph = 0; next }
section == "EXAMPLES" { print escape(substr($0, 3)); next }

match($0, /^  (-[a-zA-Z],|   ) --[a-z-]+( [A-Z][^ a-z]*( |$))?/) {
    text = trim(substr($0, RLENGTH + 1))
    entry("OPTIONS", "\\fB" escape(trim(substr($0, 1, RLENGTH))) "\\fR", text)
    next
}
section == "COMMANDS" && /^  / { entry("COMMANDS", ".BR p2ptrace\\-" $1 " (1)", trim(substr($0, length($1) + 3))); next }
in_list && /^ / { print escape(trim($0)); next }

{
    if (!in_paragraph) {
        enter(section == "SYNOPSIS" || section == "DESCRIPTION" ? "DESCRIPTION" : "NOTES", ".PP")
    }
    in_paragraph = 1
    print escape($0)
}

END { print ".fi" }
