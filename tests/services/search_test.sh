#!/usr/bin/env bash
# Given only the fleet, the search finds what pre-vote cures.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

tenure=tests/services/tenure.sh
found=$TEST_TMPDIR/found.txtpb

exits 1 "$tenure" search services/fleets/etcd --programs --out="$found"
shows 'Found NEEDLESS_ELECTION' 'faults to [12]:'
sed -i 's/^expect .*/expect { with { program { args: "--pre-vote" } } }/' "$found"
exits 0 "$tenure" run "$found" --programs --runs=10

finish
