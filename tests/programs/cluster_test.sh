#!/usr/bin/env bash
# What a program finds in the cluster, and what its user is told of that.
# shellcheck disable=SC2016 # The scripts expand their own variables.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

skip_unless_tracing

tenure=tools/tenure
file="$TEST_TMPDIR/s.txtpb"

# scenario PROGRAM_FIELDS TEXT: every candidate runs the script on standard input.
scenario() {
  { echo '. tests/live/client.sh; CORE=/api/v1/namespaces/shop'; cat; } >"$TEST_TMPDIR/program.sh"
  cat >"$file" <<SCENARIO
duration: "60s"
defaults { program { command: ["bash", "\$(SCENARIO_DIR)/program.sh"] $1 } }
$2
SCENARIO
}
one='candidate { name: "a" }'
leads='create a; echo Successfully acquired lease; idle'

# Manifests, by folder and by file. A CRD may come after its objects.
mkdir "$TEST_TMPDIR/config"
cat >"$TEST_TMPDIR/config/all.yaml" <<'YAML'
apiVersion: example.com/v1
kind: Widget
metadata: {name: w, labels: {size: large}}
status: {ready: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {plural: widgets, kind: Widget}
  versions: [{name: v1, served: true, storage: true, subresources: {status: {}}}]
YAML
echo 'resources: [all.yaml]' >"$TEST_TMPDIR/config/kustomization.yaml"
scenario '' "$one cluster { manifests: 'config' }" <<SCRIPT
ask GET /apis/example.com/v1
ask GET '/apis/example.com/v1/widgets?labelSelector=size'
ask GET '/apis/example.com/v1/widgets?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&timeoutSeconds=2'
$leads
SCRIPT
exits 0 $tenure run "$file" --programs --show_output
shows 'widgets/status' '"ready":true.*"kind":"WidgetList"' '^ +2\.[0-9]+s.*"ADDED".*initial-events-end.*"BOOKMARK"' 'LEADS'
lacks 'NOT SERVED'

# refuses_manifest TEXT PATTERN
refuses_manifest() {
  printf '%b' "$1" >"$TEST_TMPDIR/bad.yaml"
  scenario '' "$one cluster { manifests: 'bad.yaml' }" <<<"$leads"
  exits 2 $tenure run "$file" --programs
  shows "$2"
}
refuses_manifest '\n\napiVersion: x.io/v1\nkind: Gadget' 'bad.yaml:3: the cluster has no Gadget'
refuses_manifest 'apiVersion: v1\nkind: Pod' 'bad.yaml:1: metadata.name'
refuses_manifest 'a: 1\nb: [' 'bad.yaml:2: cannot read it as YAML'
refuses_manifest '# nothing' 's.txtpb:3: manifests: there is no object in'
rm "$TEST_TMPDIR/bad.yaml"
exits 2 $tenure run "$file" --programs
shows 's.txtpb:3: manifests: .*bad.yaml: No such file'

# A watch that is older than the lock gets its changes, and those of other Leases.
scenario '' "$one" <<'SCRIPT'
send GET "$LEASES?watch=true"; exec 6<&5
create a; echo Successfully acquired lease
ask POST $LEASES '{"metadata":{"name":"member"}}'
grep -m2 ADDED <&6; ask GET $LEASES; idle
SCRIPT
exits 0 $tenure run "$file" --programs --show_output
shows '"name":"lock".*"ADDED"' '"name":"member".*"ADDED"' '"items":.*"lock".*"member"' 'creates leases/shop/member, which faults'

# A ConfigMap or Endpoints with a leader record is the lock, and faults reach it.
for resource in configmaps endpoints; do
  scenario '' "$one fault { at: '5s' edit_lease { holder: 'intruder' } }" <<SCRIPT
ask GET \$CORE/$resource/lock
ask POST \$CORE/$resource '{"metadata":{"name":"lock","annotations":{"control-plane.alpha.kubernetes.io/leader":"{\"holderIdentity\": \"me\"}"}}}'
echo Successfully acquired lease; sleep 9; ask GET \$CORE/$resource/lock; idle
SCRIPT
  exits 0 $tenure run "$file" --programs --show_output
  shows 'POST -> .* 201 .*holderIdentity\\": \\"me' 'names a \(me\)' 'GET -> .* 200 .*intruder'
  lacks 'NOT SERVED'
done
scenario 'lock: "pods/shop/lock"' "$one" <<<"$leads"
exits 2 $tenure run "$file" --programs
shows ':3: candidate "a": lock: write leases/'

scenario 'lock: "leases/shop/other"' "$one" <<<"$leads"
exits 2 $tenure run "$file" --programs
shows 'no program asked for leases/shop/other'
scenario 'acts_again_from: "typo"' "$one fault { at: '5s' for: '1s' pause {} }" <<<"$leads"
exits 2 $tenure run "$file" --programs
shows 'acts_again_from: no line ever matched'

# What is not served is listed once, and is never held against the program.
lacking='ask GET /apis/example.com/v1; ask GET /apis/example.com/v1; ask GET $CORE/secrets/key'
scenario '' "$one" <<<"$lacking; $leads"
exits 0 $tenure run "$file" --programs
shows '^NOT SERVED' '^  GET /apis/example.com/v1: it has no such API' 'secrets/key: it has no such object'
(($(grep -c example.com "$out") == 1)) || fail "a request is listed twice"
exits 0 $tenure run "$file" --programs --json
shows '"not_served":\["GET /api/v1/namespaces/shop/secrets/key'
exits 0 $tenure test "$file" --programs --runs=2
shows 'not served: GET /apis/example.com/v1'
scenario '' "$one" <<<"$lacking; idle"
exits 2 $tenure run "$file" --programs
shows 'never asked for the lock' 'There is no verdict' 'secrets/key'
scenario '' "$one" <<<"$lacking; get; idle"
exits 2 $tenure run "$file" --programs
shows 'nobody ever led' 'There is no verdict'
scenario '' "$one fault { at: '5s' for: '1s' partition {} }" <<<"$lacking; create a; echo Successfully acquired lease; sleep 20; exit 3"
exits 2 $tenure run "$file" --programs
shows 'ended with status 3' 'There is no verdict' 'faults left out'
lacks 'STUCK_FOLLOWER'
exits 2 $tenure search "$file" --programs --runs=2
shows 'There is no verdict'
scenario '' "$one" <<<"$lacking; create a; echo Successfully acquired lease; sleep 2"
exits 2 $tenure run "$file" --programs
shows 'ended with status 0 before any fault'
# A Go client sends no request for a kind that discovery lacks. Only its log shows it.
cat >"$TEST_TMPDIR/zap.json" <<'LOG'
{"error":"no matches for kind \"Gadget\" in version \"example.com/v1\"","stacktrace":"main.main"}
LOG
scenario '' "$one fault { at: '5s' for: '1s' partition {} }" <<<'create a; echo Successfully acquired lease; cat "$SCENARIO_DIR/zap.json"; sleep 20; exit 1'
exits 2 $tenure run "$file" --programs
shows 'There is no verdict' '^  kind Gadget in example.com/v1: discovery lacks it' '^  \| \{"error":"no matches'
lacks stacktrace
# With nothing lacking, an exit is judged. One that no fault explains gets a warning.
unexplained='"a" led and then exited before any fault'
scenario '' "$one" <<<'create a; echo Successfully acquired lease; sleep 55; exit 1'
exits 0 $tenure run "$file" --programs
shows "$unexplained"
echo "fault { at: '5s' for: '1s' partition {} }" >>"$file"
exits 0 $tenure run "$file" --programs
lacks "$unexplained"
# A program that waits for something else says so itself.
waits='echo waiting for a certificate; idle'
scenario '' "$one" <<<"$waits"
exits 1 $tenure run "$file" --programs --show_output
shows '^No program asked for the lock' '^  \| waiting for a certificate'
lacks acts_from
(($(grep -cx s "$out") == 1)) || fail "the scenario's name is not printed once"
scenario 'lock: "leases/shop/lock"' "$one" <<<"$waits"
exits 2 $tenure run "$file" --programs
shows '^  \| waiting for a certificate'
# A fault that keeps a program from its election is no fault of the server.
scenario '' "$one candidate { name: 'b' } fault { at: '1s' on: 'b' for: '1h' crash {} }" <<<"$lacking; [[ \$CANDIDATE == a ]] || { sleep 5; get; idle; }; $leads"
exits 0 $tenure run "$file" --programs

# By writes: `a` writes through a partition, and `b` takes the lock meanwhile.
writer() {
  scenario 'judge_by_writes: true' "$one candidate { name: 'b' start: '20s' } $1" <<SCRIPT
if [[ \$CANDIDATE == a ]]; then create a; sleep 5; ask POST \$CORE/$2 '{"metadata":{"name":"x"}}'; exit; fi
version=\$(get | grep -oP 'resourceVersion":"\\K[0-9]+'); update b \$version
$3; idle
SCRIPT
}
cut_off='fault { at: "2s" for: "23s" on: "a" partition {} }'
b_writes='ask POST $CORE/secrets "$(lease b)"'
writer "$cut_off" configmaps "$b_writes"
exits 1 $tenure run "$file" --programs
shows '^ +25\.0.*STALE_WRITE: the API server accepts a write from a after b has taken over' 'writes after its term: POST /api/v1/namespaces/shop/configmaps'
lacks TWO_LEADERS
writer '' configmaps "$b_writes"
exits 0 $tenure run "$file" --programs
# Protobuf for an empty Pod "x" with one more field, which the server cannot read.
cat >"$TEST_TMPDIR/put.sh" <<'SCRIPT'
exec 5<>"/dev/tcp/127.0.0.1/${SERVER##*:}"
printf 'PUT %s HTTP/1.0\r\nContent-Type: application/vnd.kubernetes.protobuf\r\nContent-Length: 26\r\n\r\n' "$CORE/pods/x" >&5
printf 'k8s\0\x0a\x09\x0a\x02v1\x12\x03Pod\x12\x09\x0a\x03\x0a\x01x\x12\x02\x08\x01' >&5; cat <&5
SCRIPT
writer '' pods "$b_writes"
sed -i 's|; exit; fi|; sleep 20; . "$SCENARIO_DIR/put.sh"; idle; fi|' "$TEST_TMPDIR/program.sh"
exits 1 $tenure run "$file" --programs
shows STALE_WRITE 'pods/x: it keeps only the metadata'
writer "$cut_off" events "$b_writes"
exits 0 $tenure run "$file" --programs
writer "$cut_off" events true
exits 1 $tenure run "$file" --programs
shows 'judge_by_writes shows nothing'

# In a pod, in both kinds of time. The host's /var/run is not touched.
scenario 'in_cluster: true namespace: "shop"' "$one" <<'SCRIPT'
account=/var/run/secrets/kubernetes.io/serviceaccount
echo "$(<$account/namespace) $(<$account/token) $(uname -n) $POD_NAMESPACE $KUBERNETES_SERVICE_HOST $(head -1 $account/ca.crt)"
SERVER=:$KUBERNETES_SERVICE_PORT create a; echo Successfully acquired lease; idle
SCRIPT
sed -i 's/"60s"/"3s"/' "$file"
before=$(ls -A /var/run/)
for command in "run --programs" live; do
  # shellcheck disable=SC2086
  exits 0 $tenure $command "$file" --show_output
  shows 'a \| shop token-1 a shop 127.0.0.1 -----BEGIN CERT' 'LEADS'
done
[[ $before == "$(ls -A /var/run/)" ]] || fail "the host's /var/run changed"
scenario '' "$one" <<<'echo not running in-cluster; printf "main.f\n\tf.go:%s\n" {1..9}; exit 1'
exits 2 $tenure run "$file" --programs
shows 'give its program in_cluster: true'

# `tenure new` learns from a program, and writes a file that plays.
new="$TEST_TMPDIR/new.txtpb"
exits 0 $tenure new "$new" -- $tenure exec --lease=shop/mine --lease_duration=30s --renew_deadline=20s \
  --retry_period=4s --exit_on_loss -- sh -c 'echo "successfully acquired lease"; exec sleep 9999'
exits 0 cat "$new"
shows 'lock: "leases/shop/mine"' 'lease_duration: "30s"' 'release: true'
# It renews a little early, at random, and counts its deadline from the renewal before.
shows 'retry_period: "(3\.[5-9]|4)s"' 'renew_deadline: "16(\.[0-5])?s"$'
exits 0 $tenure run "$new" --programs
shows 'AS EXPECTED' 'restarts 3'
# It finds its program from any folder, and is never played without it.
exits 0 env -C / "$PWD/$tenure" run "$new" --programs
exits 2 $tenure test "$new"
shows 'new.txtpb:[0-9]+: "a" has a program, and no `elector`.*add --programs'
exits 2 $tenure new "$TEST_TMPDIR/missing/new.txtpb" -- $tenure exec
shows 'there is no folder .*/missing$'
exits 0 $tenure new -- $tenure exec --lease=mine -- sleep 9999
shows 'warning: no known log line' 'command: \["tools/tenure"'
exits 2 $tenure new -- sleep 9999
shows 'never took a Lease'
exits 2 $tenure new --namespace=shop -- sh -c 'echo "no certificate in $POD_NAMESPACE"; exec sleep 9999'
shows 'never took a Lease' '^  \| no certificate in shop'
exits 2 $tenure new --namespace='My Shop' -- sleep 9999
shows 'namespace: write a name as Kubernetes does'
exits 2 $tenure new --
shows 'after `--`'

finish
