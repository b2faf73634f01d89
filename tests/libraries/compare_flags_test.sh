#!/usr/bin/env bash
# compare refuses the flags with which it would pass having compared nothing.
set -uo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh
compare=tests/libraries/compare

for flag in --elector= --schedules=0 --seeds=0; do
  exits 2 $compare --elector=client-go@0.37 "$flag"
  shows 'it needs --elector, a schedule and a seed'
done
for percent in 0 -1 101 nan; do
  exits 2 $compare --elector=client-go@0.37 --agreement="$percent"
  shows '--agreement is a percentage'
done

finish
