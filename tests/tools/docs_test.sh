#!/usr/bin/env bash
# Runs every scenario in the docs, and keeps what is generated current.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

extract_examples
examples=("$TEST_TMPDIR"/*.txtpb)
((${#examples[@]} >= 3)) || fail "the examples were not found"
# One with services is passed over here, and played by //tests/services:fleets_test.
exits 0 tools/tenure run "$TEST_TMPDIR" --runs=20

# Each figure in the README's table of incidents is in its first command's output.
exits 0 tools/tenure run incidents
figures=0
seconds_in() { grep -oE '[0-9]+(\.[0-9]+)?s\b' <<<"$1"; }
while IFS='|' read -r _ incident policy theirs ours _; do
  [[ $incident =~ \#([0-9]+) ]] || continue
  rows=$(awk -v name="-${BASH_REMATCH[1]}\$" '/^[^ ]/ { on = $1 ~ name } on' "$out" | grep -wE "${policy// /}")
  for figure in $(seconds_in "$theirs"); do
    grep -v ' tenure' <<<"$rows" | grep -qF " $figure" || fail "$incident: $figure is not in the library's rows"
    figures=$((figures + 1))
  done
  for figure in $(seconds_in "$ours"); do
    grep ' tenure' <<<"$rows" | grep -qF " $figure" || fail "$incident: $figure is not in tenure's rows"
    figures=$((figures + 1))
  done
done <README.md
((figures >= 14)) || fail "only $figures figures were found in the README's table"

# quotes PAGE: each line of its sample output is in the last output.
# shellcheck disable=SC2016 # The backquotes are Markdown's.
quotes() {
  local line
  while IFS= read -r line; do
    grep -qF -- "$line" "$out" || fail "$1 quotes what is not printed: $line"
  done < <(sed -n '/^```text/,/^```$/{/^```/d;p}' "$1")
}
exits 0 tools/tenure explain tests/evidence/logs/scheduler-{a,b}.log
quotes docs/explain.md
exits 1 tools/tenure inspect tests/evidence/manifests/cluster.yaml
quotes docs/inspect.md

exits 0 diff <(grep '^|' docs/verdicts.md) <(tools/tenure list verdicts)
exits 0 tools/tenure bench benchmarks/crash --svg="$TEST_TMPDIR/failover.svg"
exits 0 cmp docs/failover.svg "$TEST_TMPDIR/failover.svg"
((failures == 0)) || echo "tools/update_docs regenerates docs/verdicts.md and docs/failover.svg" >&2

finish
