#!/usr/bin/env bash
# The command as a user meets it.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

tenure=$PWD/tools/tenure
cd "$TEST_TMPDIR"

exits 0 "$tenure" --help
shows run search bench tune live exec
exits 0 "$tenure" run --help
shows --elector
exits 2 "$tenure"
exits 2 "$tenure" rnu
shows 'did you mean "run"'
exits 2 "$tenure" run incidents --seeed=3
shows 'did you mean "seed"'
exits 2 "$tenure" run incidents --seed=x
exits 2 "$tenure" run incidents --elector=client-go@0.99
exits 2 "$tenure" run missing.txtpb
shows 'missing.txtpb: No such file'

exits 0 "$tenure" run incidents
shows 'kubernetes-125530 +client-go@0.28 +STUCK_FOLLOWER' '17 of 17 as expected'
exits 0 "$tenure" run incidents/ovn-kubernetes-3070
shows 'resource name may not be empty' 'last successful renewal' 'Faults in play: partition'
lacks 'GET #'
exits 0 "$tenure" run incidents/ovn-kubernetes-3070 --verbose
shows 'GET #1 sent'
exits 0 "$tenure" run incidents/volcano-3835 --json --elector=tenure --runs=2
shows '"seed":2,"ok":true' '"digest":"[0-9a-f]{16}"' '"terms":\[\{"candidate":"a","from_s":15\.'

# A starter scenario passes, is never overwritten, and fails once it expects too little.
mkdir mine
exits 0 "$tenure" new "mine/it's.txtpb"
exits 2 "$tenure" new "mine/it's.txtpb"
exits 0 "$tenure" run mine --runs=200
sed -i 's/ violation: TWO_LEADERS//' "mine/it's.txtpb"
exits 1 "$tenure" run mine --seed=7
replay=$(sed -n 's/^Replay: //p' "$out")
exits 1 bash -c "$replay"
shows 'seed 7' 'TWO_LEADERS occurred, and was not expected'

# One bad file hides nothing.
echo 'duration: "15"' >mine/bad.txtpb
exits 2 "$tenure" run mine --junit=report.xml
shows 'mine/bad.txtpb:1: duration: "15" has no unit' "it's +client-go"
exits 0 cat report.xml
shows 'tests="3" failures="1" errors="1"' "classname=\"it's\""
BUILD_WORKING_DIRECTORY=$PWD/mine exits 1 "$tenure" run "it's.txtpb"

# A fault that misses its target fails the run.
echo 'duration: "1m" candidate {} fault { at: "30s" only: READ reject {} }' >miss.txtpb
exits 1 "$tenure" run miss.txtpb
shows 'never took effect'

# An output is whole or absent, and never replaces an input.
echo old >page.html
exits 2 bash -c "trap '' XFSZ; ulimit -f 1; exec '$tenure' run incidents --html=page.html >/dev/null"
exits 0 cat page.html ./page.html*
lacks DOCTYPE
exits 2 "$tenure" run miss.txtpb --html=miss.txtpb

echo 'name: "=1+1,\"x\"" duration: "1m" candidate {} fault { at: "30s" crash {} }' >lone.txtpb
exits 0 "$tenure" bench lone.txtpb --runs=50 --csv
shows "^\"'=1\\+1,\"\"x\"\"\",tenure,50,0,50,"
exits 0 "$tenure" bench benchmarks/crash --runs=50 --elector=tenure,client-go@0.36 --json
shows '"elector":"client-go@0.36","runs":50,"runs_with_overlap":0' '"failover_s":\{"min":1[3-9]'

exits 1 "$tenure" tune --elector=client-go@0.34 --timings=270/240/60 --runs=100 --out=overlap.txtpb
shows 'safety margin +-30'
exits 0 "$tenure" run overlap.txtpb
shows TWO_LEADERS
exits 1 "$tenure" tune --elector=client-go@0.34 --timings=5/4.2/0.25 --runs=100 --out=overlap.txtpb
exits 0 "$tenure" run overlap.txtpb
shows TWO_LEADERS
exits 0 "$tenure" tune --elector=kube-controller-manager@1.34 --outage=20s --runs=100
shows --leader-elect-lease-duration=

exits 1 "$tenure" search fleets/client-go --faults=network --hunt=FOREIGN_RELEASE --out=found.txtpb --json
shows '"found":true' '"kind":"FOREIGN_RELEASE"' '"faults":[123],'
exits 0 "$tenure" run found.txtpb
shows FOREIGN_RELEASE
exits 0 "$tenure" search fleets/tenure --runs=10
shows 'Never reached'
JOB_COMPLETION_INDEX=1 JOB_COMPLETIONS=4 exits 0 "$tenure" search fleets/tenure --runs=10
shows '3 runs of shard 1/4'
JOB_COMPLETION_INDEX=1 exits 2 "$tenure" search fleets/tenure
exits 2 "$tenure" search fleets/tenure --shard=4/4
exits 2 "$tenure" search fleets/client-go --hunt=STALE_WRITE
echo 'duration: "240h" candidate {}' >long.txtpb
exits 2 "$tenure" search long.txtpb --exhaustive
exits 0 "$tenure" run incidents/kubernetes-125530 --elector=client-go@v0.28.0
exits 130 timeout --preserve-status --signal=INT 3 "$tenure" search fleets/tenure --runs=1000000000 --jobs=1
shows interrupted

exits 0 "$tenure" list
shows controller-runtime dead_connection reports/duplicate-identity

# Without Bazel, `test` saves its results where its flags say.
exits 1 "$tenure" test fleets/client-go --runs=2 --search_runs=1000 --hunt=TWO_LEADERS --junit=ci.xml --html=ci.html --out=ci.txtpb
exits 0 grep -l TWO_LEADERS ci.xml ci.html ci.txtpb
shows xml html txtpb
exits 2 "$tenure" test ci.txtpb --search_runs=1 --out=ci.txtpb

echo 'apiVersion: v1' >manifest.yaml
exits 2 "$tenure" run manifest.yaml
shows 'manifest.yaml:1: .*tenure inspect'

finish
