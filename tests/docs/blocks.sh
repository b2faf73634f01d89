# shellcheck shell=bash
# Runs the code blocks of the README and the manual. Needs tests/tools/expect.sh.
#
# Each line of an `sh` block is a command. In a `console` block a command starts with "$ ", and
# each line after it must be in its output, give or take spaces, but for "...".
# A command must exit 0, unless it has the
# comment "# exits N". A `textproto` block is a scenario. If its first line is "# NAME.txtpb", it is
# saved under that name for the commands that follow. Otherwise it is played, and must pass.
#
# A word after the block's language says what it needs, and so which test runs it:
#   (none)              docs_test.sh
#   real                real_test.sh: real programs, on PATH or in the current folder
#   exec                real_test.sh: an API server, on which it must become the leader
#   bazel, bazel-real   checkout.sh: the checkout, and --config=real
#   package, cmake      tests/package/check.sh and cmake.sh
#   workspace, build    tests/workspace/check.sh, for Starlark

blocks=$TEST_TMPDIR/blocks

# extract_blocks ROOT: saves each block as $blocks/PAGE-LINE.LANGUAGE.NEED.
extract_blocks() {
  mkdir -p "$blocks"
  awk -v folder="$blocks" '
    /^```./ {
      page = FILENAME
      sub(".*/", "", page)
      file = sprintf("%s/%s-%04d.%s.%s", folder, page, FNR, substr($1, 4), NF > 1 ? $2 : "plain")
      next
    }
    /^```$/ { file = "" }
    file { print > file }' "$1"/README.md "$1"/docs/*.md
}

run_command() {
  local status=0
  [[ $1 =~ '# exits '([0-9]) ]] && status=${BASH_REMATCH[1]}
  exits "$status" eval "$1" </dev/null
}

run_commands() {
  local line
  while IFS= read -r line; do
    if [[ $1 == *.sh.* || $line == '$ '* ]]; then
      run_command "${line#\$ }"
    elif [[ $line != ... ]]; then
      tr -s ' ' <"${out:?}" | grep -F -- "$(tr -s ' ' <<<"$line")" >/dev/null ||
        fail "${1##*/} quotes what is not printed: $line"
    fi
  done < <(sed -z 's/\\\n//g' "$1") # A backslash continues a line.
}

# run_blocks NEED [FLAG...]: in the current folder. The flags are for playing its scenarios.
run_blocks() {
  local need=$1 block count=0
  shift
  for block in "$blocks"/*; do
    [[ $block =~ \.(textproto|sh|console)\."$need"$ ]] || continue
    count=$((count + 1))
    if [[ $block != *.textproto.* ]]; then
      run_commands "$block"
    elif [[ $(head -n 1 "$block") =~ ^'# '([a-z-]+\.txtpb)$ ]]; then
      cp "$block" "${BASH_REMATCH[1]}"
    else
      exits 0 tenure run "$block" "$@"
    fi
  done
  ((count > 0)) || fail "no block needs $need"
}

# stand_in NAME SCRIPT: puts a command of that name first on PATH.
stand_in() {
  mkdir -p "$TEST_TMPDIR/stand-ins"
  printf '#!/bin/sh\n%s\n' "$2" >"$TEST_TMPDIR/stand-ins/$1"
  chmod +x "$TEST_TMPDIR/stand-ins/$1"
  PATH=$TEST_TMPDIR/stand-ins:$PATH
}

# Root may have no sudo.
allow_sudo() {
  ((EUID != 0)) || stand_in sudo 'exec "$@"'
}
