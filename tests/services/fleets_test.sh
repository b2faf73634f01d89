#!/usr/bin/env bash
# The bundled fleets and failover scenarios, on the real software.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

tenure=tests/services/tenure.sh
services=$TEST_SRCDIR/tenure/scenarios/services
file=$TEST_TMPDIR/s.txtpb

# The API server is useless without etcd, which comes back with its data.
sed 's/"2m"/"70s"/' "$services/fleets/kubernetes.txtpb" >"$file"
echo 'fault { at: "10s" for: "30s" on: "etcd" crash {} }' >>"$file"
exits 0 "$tenure" run "$file" --programs
shows 'apiserver +is ready' 'no longer leads' 'etcd +restarts' '^ +[4-6].\....s +[ab] +wins the election' 'twice, and did the same'

exits 0 "$tenure" bench "$services"/failover/{raft,etcd-election,lease}-partition.txtpb "$services/failover/curator-crash.txtpb" \
  --programs --runs=1 --json
[[ $(grep -c '"runs_without_successor":0.*"runs_as_expected":1.*"deterministic":true' "$out") == 5 ]] ||
  fail "not all five fleets fail over"

finish
