#!/usr/bin/env bash
# `explain` and `inspect`, as a user runs them.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

tenure=tools/tenure
logs=tests/evidence/logs
cluster=tests/evidence/manifests/cluster.yaml
tmp=$TEST_TMPDIR

exits 0 $tenure explain $logs/scheduler-{a,b}.log --out="$tmp/fit.txtpb" --html="$tmp/page.html"
shows 'TWO LEADERS for' 'client-go 0.34 ' 'renew deadline +10s +inferred: .*scheduler-a.log:[0-9]+' \
  'lease duration +not shown' 'request timeout +5s +seen' 'agrees with the logs' 'gives two leaders in [1-9]'
exits 0 $tenure run "$tmp/fit.txtpb"
shows 'AS EXPECTED: .*TWO_LEADERS'
exits 0 grep -c '"title":"The logs".*a model.s replay' "$tmp/page.html"
exits 0 $tenure explain $logs/scheduler-{a,b}.log --markdown
shows '^## kube-system/kube-scheduler$' '^\|---\|'
exits 0 $tenure explain - --json --year=2024 --zone=+02:00 <$logs/scheduler-a.log
shows '"lease":"kube-system/kube-scheduler","library":"client-go"' '"versions":\["0.34","0.34"\]' \
  '"lease_duration_s":null,"renew_deadline_s":10.0' '"from":"2023-12-31T22:00:00' '"max_overlap_s":null'
exits 0 $tenure explain $logs/manager.log
shows 'under controller-runtime' 'asked to stop'
exits 0 $tenure explain $logs/audit.log --lock=audited-in-full
shows 'released the Lease'
lacks 'audited-briefly'

exits 2 $tenure explain $cluster
shows 'found nothing about leader elections in [0-9]+ lines'
gzip <$logs/manager.log >"$tmp/log.gz"
exits 2 $tenure explain "$tmp/log.gz"
shows 'log.gz:1: .*zcat'
cp $logs/manager.log "$tmp/mine.log"
exits 2 $tenure explain "$tmp/mine.log" --out="$tmp/mine.log"
exits 0 cmp $logs/manager.log "$tmp/mine.log"
exits 2 $tenure explain $logs/manager.log --out="$tmp/both" --html="$tmp/./both"
shows 'two flags name the same file'

# The page draws an overlap whose end is not shown.
won='1 leaderelection.go:271] successfully acquired lease a/b'
printf '%s\n' "I0602 10:00:01.000000 $won" \
  'I0602 10:00:50.000000 1 leaderelection.go:293] successfully renewed lease a/b' >"$tmp/old.log"
echo "I0602 10:00:40.000000 $won" >"$tmp/new.log"
exits 0 $tenure explain "$tmp"/{old,new}.log --html="$tmp/open.html"
exits 0 grep -c '"violation","TWO LEADERS: old renewed' "$tmp/open.html"

exits 1 $tenure inspect $cluster
shows 'kube-scheduler@1.34 +15s/10s/2s .* -2.0.*RISK' 'Change: --leader-elect-lease-duration=19s' \
  'cilium-operator@1.19 +30s/10s/2s .* ok' 'shop/till \(holds the Lease shop/till\)'
exits 0 $tenure inspect - --accept=kube-system/kube-scheduler <$cluster
lacks warning
exits 1 $tenure inspect $cluster --accept=kube-scheduler
shows 'warning: --accept: there is no workload kube-scheduler'
sed 's/kube-scheduler:v1.34/kube-scheduler:v1.99/' $cluster >"$tmp/newer.yaml"
exits 1 $tenure inspect "$tmp/newer.yaml"
shows 'kube-system/kube-scheduler +judged as kube-scheduler@1\.'
exits 1 $tenure inspect $cluster --accept=kube-system/kube-scheduler --outage=15s --json
shows '"workload":"kube-system/cilium-operator".*leader-election-renew-deadline=' \
  '"workload":"shop/till".*"two_leaders_possible":null'
exits 2 $tenure inspect $logs/manager.log
exits 2 $tenure inspect $logs
shows 'is a folder. Name the manifests'
exits 0 $tenure list presets sources
shows '^cert-manager +5, from 1.17 to' 'cert-manager/cert-manager at v1.17.4: .*\.go'

# No secret comes out, and names stay text.
{
  printf 'token=hunter2 E0602 10:00:00.000000 1 leaderelection.go:448] error retrieving resource lock '
  printf 'a/</script>[x](y)\e]0;t\a: Get "https://u:hunter2@h/x?token=hunter2": Bearer hunter2\n'
  printf 'I0602 10:00:01.000000 1 leaderelection.go:297] failed to renew lease a/</script>[x](y)\e]0;t\a: hunter2\n'
} >"$tmp/secret.log"
cat >"$tmp/secret.yaml" <<'YAML'
kind: Secret
stringData: {password: hunter2}
---
kind: Pod
metadata: {name: "</script>[x](y)\e]0;t\a", annotations: {a: hunter2}}
spec:
  containers:
    - image: u:hunter2@h/x:1
      args: [--token=hunter2, --leader-elect]
      env: [{name: TOKEN, value: hunter2}]
YAML
for form in --verbose --json --markdown; do
  for command in "explain $tmp/secret.log $form --out=$tmp/s.txtpb --html=$tmp/s.html" \
    "inspect $tmp/secret.yaml ${form/--verbose/}"; do
    # shellcheck disable=SC2086 # It is several words.
    exits 0 $tenure $command
    shows 'script'
    lacks $'hunter2|\e|\a'
    [[ $form != --markdown ]] || lacks '<|\[x\]'
  done
done
exits 1 grep -E $'hunter2|\e|a/</script>' "$tmp/s.html"
exits 1 grep -E $'hunter2|\e' "$tmp/s.txtpb"

finish
