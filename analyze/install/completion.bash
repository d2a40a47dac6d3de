# Bash completion for p2ptrace. It reads the commands, options and rules from p2ptrace itself.

_p2ptrace_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@")
}

_p2ptrace_files() {
    compopt -o filenames 2>/dev/null
    _p2ptrace_offer "$1" -- "$2"
}

# Each spelling of each option in a help text, with the name of its value if it takes one.
_p2ptrace_options() {
    sed -nE 's/^  (-[a-zA-Z],|   ) (--[a-z-]+)( [A-Z][^ a-z]*)?.*/\2\3\n\1\3/p' <<<"$1" | sed '/^ /d; s/^\(-.\),/\1/'
}

# _p2ptrace_value PROGRAM NAME TYPED: what the help calls NAME.
_p2ptrace_value() {
    case $2 in
    FILE | TRACE) _p2ptrace_files -f "$3" ;;
    DIR | FOLDER) _p2ptrace_files -d "$3" ;;
    LEVEL) _p2ptrace_offer -W 'note warning error' -- "$3" ;;
    RULE*) _p2ptrace_offer -P "${3%"${3##*,}"}" -W "$("$1" explain | cut -d' ' -f1)" -- "${3##*,}" ;;
    esac
}

# _p2ptrace_traced INDEX TYPED: the command that starts at that word.
_p2ptrace_traced() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif [ "$1" -eq "$COMP_CWORD" ]; then
        _p2ptrace_files -c "$2"
    else
        _p2ptrace_files -f "$2"
    fi
}

_p2ptrace() {
    local program=${1/#\~\//$HOME/} typed=$2 command=${COMP_WORDS[1]} help options word value='' i
    COMPREPLY=()
    [ "$COMP_CWORD" -gt 1 ] && [ "$command" != help ] || command=
    help=$("$program" ${command:+"$command"} --help 2>/dev/null) || return 0
    options=$(_p2ptrace_options "$help")
    # Bash splits --option=value into three words.
    for ((i = 2; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $command == run && -z $value && $word != -* ]]; then
            _p2ptrace_traced "$i" "$typed"
            return 0
        elif [[ $i -lt $COMP_CWORD && $word != = ]]; then
            value=$(awk -v word="$word" '$1 == word { print $2 }' <<<"$options")
        fi
    done
    if [ -n "$value" ]; then
        _p2ptrace_value "$program" "$value" "$typed"
    elif [[ $typed == -* ]]; then
        _p2ptrace_offer -W "$(grep -o -e '^--[a-z-]*' <<<"$options") ${command:+--help}" -- "$typed"
    elif [ -z "$command" ]; then
        _p2ptrace_offer -W "$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$help")" -- "$typed"
    else
        _p2ptrace_value "$program" "$(sed '/^$/q' <<<"$help" | grep -owE -m 1 'RULE|TRACE' | head -n 1)" "$typed"
    fi
}

complete -F _p2ptrace p2ptrace
