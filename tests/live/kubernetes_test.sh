#!/usr/bin/env bash
# Plays a scenario against the real Kubernetes programs that --config=real installs.
set -euo pipefail

: "${TENURE_KUBERNETES_BIN:?run this test with --config=real}"
exec tools/tenure live "$1" --show_output --junit="$XML_OUTPUT_FILE"
