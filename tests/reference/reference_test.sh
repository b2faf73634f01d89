#!/usr/bin/env bash
# Every bundled scenario does on 200 seeds what reference.txt says, with one checksum for each expectation.
# `tools/bazel run //tests/reference:reference_test -- --update` records it again.
set -euo pipefail
export LC_ALL=C
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

tests/reference/record 200 scenarios/*/*.txtpb >"$work/runs"
cut -d' ' -f1 "$work/runs" | uniq | while read -r label; do
  echo "$label $(grep -F "$label " "$work/runs" | sha256sum | cut -c1-16)"
done >"$work/sums"

if [[ "${1:-}" == --update ]]; then
  cp "$work/sums" "$BUILD_WORKSPACE_DIRECTORY/tests/reference/reference.txt"
else
  diff tests/reference/reference.txt "$work/sums"
fi
