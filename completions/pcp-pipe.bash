# Bash completion for pcp-pipe. Subcommands and flags come from its help, and command names from the agent.

_pcp_pipe_candidates() {
    local program=$1 word=$2 previous=$3 subcommand=${COMP_WORDS[1]} typed=${COMP_LINE:0:COMP_POINT}
    local host=() host_flag='[[:space:]](-h|--host)[[:space:]=]+([^[:space:]]+)[[:space:]]'
    [[ $typed =~ $host_flag ]] && host=(-h "${BASH_REMATCH[2]}")

    if ((COMP_CWORD == 1)); then
        "$program" --help | sed -nE '/^Commands:/,/^$/ s/^  ([a-z]+).*/\1/p'
    elif [[ $word == -* ]]; then
        "$program" "$subcommand" --help | sed -nE 's/^  (-[a-zA-Z], )?(--[a-z-]+).*/\2/p'
    elif [[ $previous =~ ^(-c|-h|--(config|host|input|archive|record|with|name))$ ]]; then
        return
    elif [[ $subcommand == can && $previous == can ]]; then
        compgen -u
    elif [[ $subcommand =~ ^(run|status|watch|can|try|import)$ ]]; then
        PMCD_REQUEST_TIMEOUT=5 "$program" list --json "${host[@]}" | sed -nE 's/^    "name": "([^"\\]*)".*/\1/p'
    fi
}

_pcp_pipe() {
    local candidate
    COMPREPLY=()
    # Not compgen -W, which would expand a name as shell code.
    while IFS= read -r candidate; do
        [[ $candidate == "$2"* ]] && COMPREPLY+=("$(printf %q "$candidate")")
    done < <(_pcp_pipe_candidates "$@" 2>/dev/null)
    return 0
}

complete -o default -F _pcp_pipe pcp-pipe
