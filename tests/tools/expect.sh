# shellcheck shell=bash
# Assertions for tests that run the `tenure` command.

failures=0
out="$TEST_TMPDIR/out"

fail() {
  echo "FAILED: $*" >&2
  sed 's/^/  | /' "$out" | cut -c1-300 | head -n 40 >&2
  failures=$((failures + 1))
}

# exits STATUS COMMAND...: runs the command, and keeps its output for `shows`.
exits() {
  local expected=$1 status=0
  shift
  "$@" >"$out" 2>&1 || status=$?
  ((status == expected)) || fail "$* exited $status, not $expected"
}

# shows PATTERN...: the last output matches each extended regular expression.
shows() {
  local pattern
  for pattern in "$@"; do
    grep -qE -- "$pattern" "$out" || fail "no line matches $pattern"
  done
}

lacks() {
  ! grep -qE -- "$1" "$out" || fail "a line matches $1"
}

# Ends a test of --programs where they cannot run. In CI that is a failure.
skip_unless_tracing() {
  tests/programs/can_trace && return
  [[ -z ${TENURE_REQUIRE_TRACING:-} ]] || exit 1
  echo "SKIPPED"
  exit 0
}

finish() { exit $((failures > 0)); }
