#!/usr/bin/env bash
# format-1 holds the scenarios of release 1f9f5d3, byte for byte. Users have
# files like them, so they must open and still do what they expect.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

files=(tests/released/format-1/*/*.txtpb)
((${#files[@]} == 63)) || fail "there are ${#files[@]} files, not 63"

# The two expectations that were wrong. Real fabric8 7 stops in time when cut off. And a later
# fault on the link hid that a clock at half speed keeps everyone waiting for 30 s.
corrected=('^FAILED partition under fabric8@7.7.0: TWO_LEADERS was expected, but did not occur'
  '^FAILED clock-rates-are-bounded under tenure: STUCK_FOLLOWER occurred')

exits 1 tools/tenure run "${files[@]}"
shows "${corrected[@]}" '^119 of 121 as expected'

# What a search found shows only on its own seed.
mapfile -t on_any_seed < <(printf '%s\n' "${files[@]}" | grep -v /found-)
exits 1 tools/tenure run "${on_any_seed[@]}" --runs=200
shows "${corrected[@]}" '^111 of 113 as expected on each of 200 seeds'

# A search's seeds keep their meaning.
exits 1 tools/tenure search tests/released/format-1/fleets/client-go.txtpb --hunt=FOREIGN_RELEASE
shows '^Found FOREIGN_RELEASE after 383 runs'

finish
