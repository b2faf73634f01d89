#!/usr/bin/env bash
# Virtual seconds per CPU-second, for three etcd members.
set -euo pipefail

: "${TENURE_KUBERNETES_BIN:?run this benchmark with --config=real}"
tests/programs/speed_benchmark "$@" scenarios/services/fleets/etcd.txtpb
