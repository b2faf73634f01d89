#!/usr/bin/env bash
# The bundled fleets and failover scenarios, on the real software.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

tenure=tests/services/tenure.sh
services=$TEST_SRCDIR/tenure/scenarios/services
file=$TEST_TMPDIR/s.txtpb

# The Lease outlives a crash of etcd, so the standby must wait it out.
sed 's/"2m"/"50s"/' "$services/fleets/kubernetes.txtpb" >"$file"
cat >>"$file" <<'FAULTS'
fault { at: "10s" on: "leader" crash {} }
fault { at: "10s" for: "1s" on: "etcd" crash {} }
FAULTS
# The API server repeats a run only with a process id of the same size (docs/services.md).
next_pid() { (echo "$BASHPID"); }
while pid=$(next_pid) && ((pid < 1000)); do :; done
exits 0 "$tenure" run "$file" --programs
last_pid=$(next_pid)
if ((${#last_pid} == ${#pid})); then shows 'twice, and did the same'; fi
shows 'apiserver +is ready' 'etcd +restarts' '^ +(2[3-9]|3.)\....s +[ab] +wins the election'

exits 0 "$tenure" bench "$services"/failover/{raft,lease}-partition.txtpb "$services"/failover/{etcd-election,curator}-crash.txtpb \
  --programs --runs=1 --json
[[ $(grep -c '"runs_without_successor":0.*"runs_as_expected":1.*"deterministic":true' "$out") == 5 ]] ||
  fail "not all five fleets fail over"

finish
