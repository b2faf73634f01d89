# shellcheck shell=bash
# Completion for tenure. It asks the program, so that it is never out of date.

_tenure() {
  local program=$1 word=$2 choices
  if ((COMP_CWORD == 1)); then
    choices=$("$program" --help | sed -nE 's/^  ([a-z]+) .*/\1/p')
  elif [[ $word == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]]; then
    choices=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null | sed -nE 's/^  (--[a-z_]+) .*/\1/p')
  else
    return
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _tenure tenure
