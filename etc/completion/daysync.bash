# shellcheck shell=bash
# Completion for bash. The program itself knows the commands, their options and the nodes.

_daysync() {
  local word words=("${COMP_WORDS[@]:1:COMP_CWORD}")
  # The cursor is just past the = of --date=.
  [[ ${words[-1]} != = ]] || words+=('')
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    if [[ $word == :files ]]; then
      compopt -o default
    else
      printf -v word %q "$word"
      COMPREPLY+=("$word")
    fi
  done < <("${1/#\~\//$HOME/}" --complete "${words[@]}" 2>/dev/null)
}

complete -F _daysync daysync
