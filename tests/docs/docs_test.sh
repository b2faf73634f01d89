#!/usr/bin/env bash
# Runs the manual's commands and scenarios that need only `tenure`, and keeps its figures current.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh
# shellcheck source=tests/docs/blocks.sh
source tests/docs/blocks.sh

root=$PWD
PATH=$root/tools:$PATH
extract_blocks "$root"
mkdir "$TEST_TMPDIR/home"
cd "$TEST_TMPDIR/home"
ln -s "$root/tests" .

for block in "$blocks"/*; do
  case ${block#"$blocks"/*-[0-9][0-9][0-9][0-9].} in
    sh.plain | sh.real | sh.exec | sh.bazel | sh.bazel-real | sh.package | sh.cmake) ;;
    console.plain | console.real | console.bazel-real | textproto.plain | textproto.real) ;;
    starlark.workspace | starlark.build | text.plain | cpp.plain | yaml.plain | dockerfile.plain) ;;
    *) fail "no test runs ${block##*/}" ;;
  esac
done

# There is no cluster here, so the samples stand in for what one would give.
# shellcheck disable=SC2016 # The stand-in expands it.
stand_in kubectl 'if [ "$1" = logs ]; then cat tests/evidence/logs/scheduler-a.log; else cat tests/evidence/manifests/cluster.yaml; fi'
run_blocks plain --runs=20

# Commands in sentences. One with a word in capitals is a pattern, and one with no argument a name.
# shellcheck disable=SC2016 # The backquotes are Markdown's.
while read -r -a words; do
  ((${#words[@]} > 2)) || words+=(--help)
  [[ ${words[*]} =~ [A-Z]{3} ]] || exits 0 "${words[@]}"
done < <(grep -ohE '`tenure [^`]+`' "$root"/README.md "$root"/docs/*.md | tr -d '`' | sort -u)

# Each figure in the README's table of incidents is in its first command's output.
exits 0 tenure run incidents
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
done <"$root/README.md"
((figures >= 13)) || fail "only $figures figures were found in the README's table"

stale=$failures
for page in "$root"/docs/{benchmarks,verdicts}.md; do
  exits 0 diff "$page" <("$root/tools/fill_tables.sh" tenure "$page")
done
# A command of docs/benchmarks.md has drawn it.
exits 0 cmp "$root/docs/failover.svg" failover.svg
((failures == stale)) || echo "tools/update_docs regenerates these" >&2

finish
