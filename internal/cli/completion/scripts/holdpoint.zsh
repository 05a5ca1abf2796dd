#compdef holdpoint
# Completion of holdpoint in zsh. In ~/.zshrc, after compinit: eval "$(holdpoint completion zsh)"

_holdpoint() {
  local -a found
  found=(${(f)"$(COMP_LINE="${words[1,CURRENT]}" ${~words[1]} 2>/dev/null)"})
  compset -P '--*='
  compadd -a found || _files
}

# As a file named _holdpoint on fpath, this is itself the function.
if [[ ${funcstack[1]} == _holdpoint ]]; then
  _holdpoint "$@"
else
  compdef _holdpoint holdpoint
fi
