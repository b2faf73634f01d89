#!/usr/bin/env bash
# Virtual seconds per CPU-second, for three candidates in each language.
set -euo pipefail
# shellcheck source=tests/programs/runtimes.sh
source tests/programs/runtimes.sh

: "${TENURE_KUBERNETES_BIN:?run this benchmark with --config=real}"
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
write_fleets "$folder"
# The benchmark's own process is not `tenure`, so it cannot be `tenure exec` either.
rm "$folder/exec.txtpb"
tests/programs/speed_benchmark "$@" "$folder"/*.txtpb
