# Completion of holdpoint in bash. In ~/.bashrc: eval "$(holdpoint completion bash)"

_holdpoint() {
  local word
  COMPREPLY=()
  while read -r word; do
    COMPREPLY+=("$word")
  done < <(env -u COMP_POINT COMP_LINE="${COMP_LINE:0:COMP_POINT}" "${1/#\~/$HOME}" 2>/dev/null)
}

complete -o default -F _holdpoint holdpoint
