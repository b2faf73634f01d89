#!/usr/bin/env bash
# format-1 holds the scenarios of release 1f9f5d3, byte for byte. Users have
# files like them, so they must open and still do what they expect.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

files=(tests/released/format-1/*/*.txtpb)
((${#files[@]} == 63)) || fail "there are ${#files[@]} files, not 63"

# The one expectation that was wrong: real fabric8 7 stops in time when cut off.
corrected='^FAILED partition under fabric8@7.7.0: TWO_LEADERS was expected, but did not occur'

exits 1 tools/tenure run "${files[@]}"
shows "$corrected" '^120 of 121 as expected'

# What a search found shows only on its own seed.
mapfile -t on_any_seed < <(printf '%s\n' "${files[@]}" | grep -v /found-)
exits 1 tools/tenure run "${on_any_seed[@]}" --runs=200
shows "$corrected" '^112 of 113 as expected on each of 200 seeds'

# A search's seeds keep their meaning.
exits 1 tools/tenure search tests/released/format-1/fleets/client-go.txtpb --hunt=FOREIGN_RELEASE
shows '^Found FOREIGN_RELEASE after 383 runs'

finish
