#!/usr/bin/env bash
# One seed gives one digest, in 50 runs of each expectation of each report.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

# `run` plays a seed twice, and says whether both did the same. Two rounds run at a time.
rounds=25
seq "$rounds" | xargs -P2 -I{} sh -c \
  "tests/services/tenure.sh run services/reports --programs --json --jobs=1 >\"\$TEST_TMPDIR/{}.json\""
cat "$TEST_TMPDIR"/*.json | grep '"seed":1,' | sed 's/,"requests".*//' | sort | uniq -c | tee "$out"
expectations=$(grep -c '"seed":1,' "$TEST_TMPDIR/1.json")
((expectations >= 6)) || fail "only $expectations expectations were played"
[[ $(grep -cE "^ *$rounds .*\"deterministic\":true" "$out") == "$expectations" ]] || fail "a seed gave several digests"

finish
