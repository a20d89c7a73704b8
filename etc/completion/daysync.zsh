#compdef daysync
# Completion for zsh. The program itself knows the commands, their options and the nodes.

_daysync() {
  local -a lines typed=("${(@Q)words[2,CURRENT-1]}")
  if compset -P '--*='; then typed+=("${IPREFIX%=}"); fi
  lines=(${(f)"$(${~words[1]} --complete "${typed[@]}" "${(Q)PREFIX}" 2>/dev/null)"})
  if [[ $lines[1] == :files ]]; then
    _files
  else
    lines=("${(@)lines//:/\\:}")
    lines=("${(@)${(@)lines%$'\t'}/$'\t'/:}")
    _describe daysync lines
  fi
}

# This file is either the function that compinit loads, or is sourced.
if [[ $funcstack[1] == _daysync ]]; then _daysync "$@"; else compdef _daysync daysync; fi
