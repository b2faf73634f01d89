#!/usr/bin/env bash
# Real operators elect as they are shipped, with nothing but what `tenure new` writes for them.
# shellcheck disable=SC2016 # Tenure expands these.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

: "${TENURE_KUBERNETES_BIN:?run this test with --config=real}"
tenure=tools/tenure
manager=$1
manifests=tests/libraries/controller_runtime/manager/manifests

# survives NAME NEW_ARGUMENT...: a crash, a stop, a partition and a lost reply.
survives() {
  file="$TEST_TMPDIR/$1.txtpb"
  shift
  exits 0 $tenure new "$file" "$@"
  exits 0 cat "$file"
  shows 'lease_duration: "15s"' 'renew_deadline: "10s"$' 'retry_period: "2s"' 'release: false'
  echo 'expect { holder_changes: "3" losses: "1" max_leaderless: "15s..24s" }
    candidate { name: "kubectl" start: "10s" restart { after: "1h" }
                program { command: ["kubectl", "get", "leases", "-A"] } }' >>"$file"
  exits 0 $tenure run "$file" --programs --show_output
  shows 'twice, and did the same' 'kubectl \| NAMESPACE +NAME +HOLDER' 'although it was applied'
}

# It makes its plugin folder, which is kept off the host.
survives kube-controller-manager -- kube-controller-manager '--kubeconfig=$(KUBECONFIG)' --secure-port=0 \
  --flex-volume-plugin-dir=/var/run/plugins
shows 'kubectl \| kube-system +kube-controller-manager +a_' ' b \| .*Caches are synced.*garbage collector'

# With only its service account to go by.
survives manager --manifests=$manifests -- env -u KUBECONFIG "$manager" --leader-elect
shows 'kubectl \| default +widgets.example.com +a_' ' b \| .*reconciled.*"sameColor": 2'
lacks 'NOT SERVED'

# Its writes are safe under those faults. After a pause, it writes beside its successor.
sed -i 's/^ *in_cluster: true/& judge_by_writes: true/; /^expect/,$d' "$file"
exits 0 $tenure run "$file" --programs
echo 'fault { at: "230s" on: "leader" for: "30s" pause {} }' >>"$file"
exits 1 $tenure run "$file" --programs
shows 'STALE_WRITE' 'writes after its term: PUT /apis/example.com/v1/namespaces/default/widgets/[a-z]+/status'

# What it lacks is named, and it gets no verdict.
exits 2 $tenure new -- "$manager" --leader-elect
shows 'There is no verdict' 'GET /apis/example.com/v1: it has no such API'
exits 2 $tenure new --in_cluster=false --manifests=$manifests -- "$manager" --leader-elect
shows 'give its program in_cluster: true'

finish
