#!/usr/bin/env bash
# All that Tenure bundles, documents or prints is valid for its schema, by protoc.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh
# shellcheck source=tests/docs/blocks.sh
source tests/docs/blocks.sh

protoc=$1
extract_blocks .
tools/tenure new >"$TEST_TMPDIR/new.txtpb"
exits 1 tools/tenure search fleets/client-go --out="$TEST_TMPDIR/found.txtpb"
exits 1 tools/tenure tune --elector=kube-scheduler@1.34 --timings=15/10/2 --runs=100 --out="$TEST_TMPDIR/overlap.txtpb"

# shellcheck disable=SC2317 # It is called through `exits`.
encode() { "$protoc" --encode=tenure.schema.Scenario model/scenario/scenario.proto <"$1"; }

files=(scenarios/*/*.txtpb tests/cases/*/*.txtpb "$TEST_TMPDIR"/*.txtpb "$blocks"/*.textproto.*)
((${#files[@]} > 80)) || fail "only ${#files[@]} files were found"
for file in "${files[@]}"; do
  exits 0 encode "$file"
done

echo 'duration: "1m" candidate {} expect { losses: 0 }' >"$TEST_TMPDIR/bare-count"
exits 1 encode "$TEST_TMPDIR/bare-count"

finish
