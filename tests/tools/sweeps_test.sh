#!/usr/bin/env bash
# search --all, sweeps, expectations over many seeds, yearly figures and folded stories.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh
tenure=$PWD/tools/tenure
cd "$TEST_TMPDIR"

exits 1 "$tenure" search fleets/client-go --all --faults=partition,delete_lease,pause --without=pause --runs=1000 --out=found
shows 'TWO_LEADERS +partition, release on' 'FOREIGN_RELEASE +partition, release on' 'TWO_LEADERS +delete_lease +[0-9]' 'release hung'
lacks pause
(($(grep -n -m1 ' partition, release on' "$out" | cut -d: -f1) < $(grep -n -m1 ' delete_lease  ' "$out" | cut -d: -f1))) ||
  fail "a deleted Lease comes before a partition"
exits 0 "$tenure" run found
exits 2 "$tenure" search fleets/client-go --all --runs=10 --out=found
shows 'new or empty folder'
exits 0 "$tenure" search fleets/tenure --all --runs=200
shows 'Nothing was found'
exits 2 "$tenure" search fleets/tenure --faults=crash --without=process
exits 1 "$tenure" search fleets/client-go --hunt=RESTART --faults=refuse
shows 'violation: RESTART'
exits 1 "$tenure" search fleets/tenure --hunt=LOST_TERM
shows 'enable: LOST_TERM'

search=("$tenure" search fleets/client-go --all --faults=partition --runs=600 --json)
"${search[@]}" >whole.json || true
for shard in 0 1; do "${search[@]}" --shard=$shard/2 >$shard.json || true; done
"${search[@]}" --shard=1/2 --seed=9 >other.json || true
exits 1 "$tenure" search --merge 0.json 1.json --json
shows '"runs":600' "$(grep -oE '"runs_failing":[0-9]+,"runs_with":' whole.json)" '"findings":\[\{"kind":"[A-Z_]+","fault_kinds":\["partition"\]'
exits 1 "$tenure" search --merge 0.json
shows 'only 1 of its 2 shards'
"$tenure" search fleets/tenure --all --runs=100 --shard=0/2 --json >clean.json
exits 2 "$tenure" search --merge clean.json
exits 2 "$tenure" search --merge 0.json 0.json
shows '0.json:1: shard 0 is there twice'
exits 2 "$tenure" search --merge 0.json other.json
shows 'another search'
echo '{"runs": 1}' >bad.json
exits 2 "$tenure" search --merge bad.json
shows 'bad.json:1: this is not'
sed 's/^{/{\n  /' 0.json 1.json >indented.json
exits 1 "$tenure" search --merge indented.json --json
shows '"runs":600'
cat indented.json bad.json >then-bad.json
exits 2 "$tenure" search --merge then-bad.json
shows 'then-bad.json:5: this is not'

exits 1 "$tenure" search fleets/client-go --elector=client-go@0.31,client-go@0.37 --set=release=true,false \
  --faults=partition --runs=500 --svg=search.svg
shows '^client-go@0.31, release=false +0 +0 +0 ' '^client-go@0.37, release=true +[0-9.]+% +[0-9.]+% +[0-9.%]+ +[0-9.]+%'
exits 0 grep 'client-go@0.37, release=false' search.svg
exits 0 "$tenure" bench benchmarks/crash --elector=tenure --set=lease_duration=5s,30s,60s --set=work.stop_time=0s --runs=20 --json
shows 'NOT played with lease_duration=5s' '"failover_s":\{"min":5[89].*"set":\{"lease_duration":"60s","work.stop_time":"0s"\}'
exits 1 "$tenure" run benchmarks/crash --elector=tenure --set=lease_duration=15s,30s
shows 'tenure, lease_duration=15s .* yes$' 'Replay: .* --set=lease_duration=30s'
for mistake in 'relase=true|did you mean' 'release=maybe|true or false' 'retry_period=2|retry_period=2: ' 'replicas=2|change the file' 'release|takes a field'; do
  exits 2 "$tenure" run benchmarks/crash "--set=${mistake%|*}"
  shows "${mistake#*|}"
done
exits 1 "$tenure" tune --elector=tenure,client-go@0.34 --timings=15/10/2 --release --runs=50 --svg=tune.svg
shows '^tenure .* safe' '^client-go@0.34 .* UNSAFE'
exits 0 grep MARGIN tune.svg

# bound STATUS TEXT PATTERN
bound() {
  echo "duration: '90s' candidate { replicas: 2 elector: 'client-go@0.34' }
    fault { at: '20s..22s' for: '7s..13s' on: 'leader' refuse {} } expect { seeds: 200 $2 }" >bound.txtpb
  exits "$1" "$tenure" run bound.txtpb
  shows "$3"
}
bound 0 'on_some_seed: LOST_TERM' 'LOST_TERM: .* loses leadership'
bound 1 'on_some_seed: TWO_LEADERS' 'on 0 of 200 seeds \(0%\), but was expected on some'
bound 1 'share { violation: RESTART under: "1%" }' 'which is not under 1%'
bound 0 'share { violation: RESTART over: "20%" under: "90%" }' 'RESTART on [0-9]+ of 200'
bound 0 'percentile { p: 10 max_leaderless: "0s" }' 'p10 of max_leaderless over 200 seeds is 0s'
bound 1 'percentile { p: 99 max_leaderless: "0s" }' 'FAILED over 200 seeds'
exits 1 "$tenure" test bound.txtpb

exits 0 "$tenure" bench odds/year --runs=30 --svg=year.svg
shows '^restarts +[0-9.]+ \([0-9.]+ to [0-9.]+\) +none seen \(under'
echo 'duration: "1m" candidate {} fault { rate: "1/day" crash {} } fault { at: "1s" pause {} }' >mixed.txtpb
exits 2 "$tenure" bench mixed.txtpb
shows 'every fault needs a .rate.'

echo 'duration: "3629s" candidate {} fault { at: "30s" every: "4s" for: "1s" pause {} }' >pauses.txtpb
exits 0 "$tenure" run pauses.txtpb
shows 'thaws \(898\)'
(($(wc -l <"$out") < 25)) || fail "900 pauses take too many lines"

for name in rolling-update drain failing-probe one-bad-server; do
  (($(wc -l <"$OLDPWD/scenarios/kubernetes/$name.txtpb") <= 15)) || fail "$name is longer than 15 lines"
done

finish
