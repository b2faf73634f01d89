#!/usr/bin/env bash
# Uses --programs as a user would, with `tenure exec` and scripts for programs.
# shellcheck disable=SC2016 # The scripts expand their own variables.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

skip_unless_tracing

tenure=tools/tenure
file="$TEST_TMPDIR/s.txtpb"
export TMPDIR="$TEST_TMPDIR/tmp"
mkdir "$TMPDIR"

# script SCRIPT [TEXT]: a scenario whose one candidate runs the script.
script() {
  cat >"$file" <<SCENARIO
duration: "30s"
candidate { name: "a" program { acts_from: "^leading" command: ["bash", "-c", '$1'] } }
${2:-}
SCENARIO
}

field() { grep -oE "\"$1\":[^,}]*" "$out" | cut -d: -f2; }

# The real tenure exec does what its model does, and has the same identity each time.
exits 0 $tenure run incidents/kubernetes-125530 --programs --elector=tenure --html="$TEST_TMPDIR/page.html"
shows '== real tenure exec, seed 1' 'without a leader 28\.76' 'twice, and did the same'
cp "$out" "$TEST_TMPDIR/first"
exits 0 $tenure run incidents/kubernetes-125530 --programs --elector=tenure
shows 'names a \(a_[0-9a-f]{16}\)'
cmp -s "$out" "$TEST_TMPDIR/first" || fail "two stories of one seed differ"
grep -q 'Real programs ran in virtual time' "$TEST_TMPDIR/page.html" || fail "the page does not say what ran"

# The real command is paused and continued, and that is no loss.
cat >"$TEST_TMPDIR/outage.txtpb" <<'SCENARIO'
duration: "90s"
defaults { on_loss: PAUSE }
candidate { replicas: 2 }
fault { at: "30s" for: "30s" refuse {} }
expect { losses: "0" max_leaderless: "20s..24s" }
SCENARIO
exits 0 $tenure run "$TEST_TMPDIR/outage.txtpb" --programs
shows 'PAUSES its work' 'RESUMES its work'

# A library whose program is missing is not passed over in silence.
exits 0 $tenure run incidents/volcano-3835 --programs --junit="$TEST_TMPDIR/junit.xml"
shows 'client-go-0.31 is not on PATH' '^Expectations NOT played, for want of a program: 2'
exits 0 grep '<skipped message="there is no program' "$TEST_TMPDIR/junit.xml"
exits 0 env -u XML_OUTPUT_FILE $tenure test incidents/volcano-3835 --programs --runs=1
shows '^SKIPPED volcano-3835: .*client-go@0.31' '^PASSED volcano-3835'
exits 2 $tenure run incidents/volcano-3835 --programs --elector=client-go@0.31,tenure
shows 'client-go-0.31 is not on PATH'

# JSON keeps its keys, and its lines do not depend on --jobs.
exits 0 $tenure run fleets/tenure-exec --json
keys=$(grep -oE '"[a-z_]+":' "$out" | sort -u)
exits 0 $tenure run fleets/tenure-exec --programs --json --runs=4 --jobs=1
for key in $keys; do shows "$key"; done
[[ $(field deterministic | sort -u) == true && $(field digest | sort -u | wc -l) == 4 ]] || fail "not four seeds"
cp "$out" "$TEST_TMPDIR/first"
exits 0 $tenure run fleets/tenure-exec --programs --json --runs=4 --jobs=3
cmp -s "$out" "$TEST_TMPDIR/first" || fail "--jobs changed a run"

exits 0 $tenure bench benchmarks/crash --programs --elector=tenure --runs=3 --json
shows '"runs":3' '"programs":"tenure exec"' '"deterministic":true' '"since_last_renewal_s":\{"min":15\.0'

# Clock faults reach the program. tenure live still refuses them.
script 'echo leading; sleep 10; date -u +%FT%T; sleep 100' 'fault { at: "4s" clock { step: "24h" rate: 2 } }'
exits 0 $tenure run "$file" --programs --show_output
shows ' 7\.00.s  a \| 2026-01-02T00:00:10'
exits 2 $tenure live "$file"
shows 'the clock fault cannot be applied.*--programs'

# After a pause, work that asks first is not blamed, and work that does not is.
sed 's/^candidate { name: "[bc]".*//' tests/programs/fleets/library.txtpb >"$file"
echo 'candidate { name: "b" start: "20s" } fault { at: "30s" for: "30s" on: "a" pause {} }' >>"$file"
exits 0 $tenure run "$file" --programs
shows ' b +wins the election'
sed -i '/acts_again_from/d' "$file"
exits 1 $tenure run "$file" --programs
shows TWO_LEADERS 'give its' 'Replay: .* --programs --seed=1'

# Mistakes that would give a pass are named.
sed -i '/^  elector/d; s/\^working/^no such line/; s/fault {.*//' "$file"
exits 0 $tenure run "$file"
shows 's.txtpb:[0-9]+: warning: the program of "a" is NOT run without --programs'
exits 1 $tenure run "$file" --programs
shows '"a" kept renewing the Lease with no line that matches' 'No line matched acts_from'
exits 2 $tenure search "$file" --programs
shows 'even with no faults, no line matched acts_from'
exits 0 $tenure run "$file" --programs --elector=tenure
shows '== real tenure exec'
lacks warning

# A search finds, shrinks and saves what replays. The model shows this too, so it guides.
search=("$tenure" search fleets/tenure-exec --programs --faults=pause --hunt=TWO_LEADERS --max_faults=1)
exits 1 "${search[@]}" --out="$TEST_TMPDIR/found.txtpb"
shows 'and failed too' 'twice, and did the same' 'programs show it on [0-9]+ of 40 seeds, and the model on'
digest=$(grep -oE 'digest [0-9a-f]+' "$out")
exits 0 $tenure run "$TEST_TMPDIR/found.txtpb" --programs
shows "$digest" 'AS EXPECTED: TWO_LEADERS'

# What only the model does is not reported: these programs never lead at once.
cat >"$file" <<'SCENARIO'
duration: "2m"
checks { stuck_after: "1h" }
defaults { elector: "client-go@0.34" release: true }
candidate { name: "a" program { acts_from: "^leading" command: ["sh", "-c", "echo leading; sleep 9000"] } }
candidate { name: "b" program { acts_from: "^leading" command: ["sleep", "9000"] } }
SCENARIO
exits 0 $tenure search "$file" --programs --faults=partition,pause --hunt=TWO_LEADERS --runs=10
shows 'No TWO_LEADERS in 10 runs of real programs' 'did NOT fail' 'never asked for the Lease'

# What only the programs do is found, with a model or without, and shards divide the seeds.
sed -i 's/\["sleep", "9000"\]/["sh", "-c", "echo leading; sleep 9000"]/; s/^defaults.*//' "$file"
exits 1 $tenure search "$file" --programs --faults=pause --shard=1/100 --json
shows '"kind":"TWO_LEADERS"' '"seed":[0-9]*0?2,' '"faults":0' '"on_programs":\{"shown":40' '"on_model":null'
lacks 'guidance|elector: '
echo 'defaults { elector: "tenure" }' >>"$file"
exits 1 $tenure search "$file" --programs --faults=pause --hunt=TWO_LEADERS --runs=10
shows 'failed on 0 of' 'and the model on 0 of'

exits 1 $tenure search "$file" --programs --faults=pause --hunt=TWO_LEADERS --guide=false
lacks 'model went first'

exits 2 $tenure search fleets/tenure-exec --programs --faults=resign
shows 'cannot be applied to a real process'
exits 2 $tenure search fleets/tenure-exec --programs --hunt=TOKEN_ORDER
shows 'cannot be seen from outside'
exits 2 $tenure search fleets/client-go --programs
shows 'client-go.txtpb:[0-9]+: .*no program to run'

# A run that does not repeat says so, and where it parted.
script 'exec tests/programs/hazard rdrand'
exits 0 $tenure run "$file" --programs
shows 'NOT DETERMINISTIC: seed 1' 'agree for [0-9]+ calls' 'clock_nanosleep' rdrand
exits 0 $tenure run "$file" --programs --json --runs=3
shows '"deterministic":false' '"divergence":"They agree'
lacks '"deterministic":true'
echo 'candidate { name: "b" program { acts_from: "^leading" command: ["sh", "-c", "echo leading; sleep 9"] } }' >>"$file"
exits 2 $tenure search "$file" --programs --faults=pause --hunt=TWO_LEADERS
shows 'then gave another run' 'They agree for'

# A violation counts even if only the second play has it.
script 'echo leading; sleep 99' 'candidate { name: "b" program { acts_from: "^leading" command: ["sh", "-c",
  "mkdir $(SCENARIO_DIR)/played || echo leading; sleep 99"] } }'
exits 1 $tenure run "$file" --programs
shows 'FAILED: TWO_LEADERS' 'NOT DETERMINISTIC'

# A loop with no system call needs no help.
script 'exec tests/programs/hazard spin memory'
exits 0 $tenure run "$file" --programs
shows 'has a loop with no system call in hazard' ' 20\.0..s  a +wins' 'twice, and did the same'

script 'echo leading; exec tests/programs/hazard refused'
exits 0 $tenure run "$file" --programs
shows 's.txtpb:2: candidate "a": it is refused io_uring_setup.*tenure live' 'never asked for the Lease'

script 'echo no such flag; exit 3'
for command in run bench search test; do
  exits 2 $tenure "$command" "$file" --programs
  shows 's.txtpb:2: .*status 3 before it connected' 'no such flag'
done

script 'yes "$PATH"'
exits 2 $tenure run "$file" --programs
shows 's.txtpb:2: .*printed more than the limit of 64 MiB'

script 'exec tests/programs/hazard fork-without-end'
exits 2 $tenure run "$file" --programs
shows 's.txtpb:2: candidate "a": at .* limit of 1000 threads and processes'

# Nothing outlives a run, whichever of its own processes is killed.
eventually() {
  for _ in {1..200}; do
    "$@" && return
    sleep 0.05
  done
  return 1
}
all_gone() {
  local pid
  for pid in $(<"$TEST_TMPDIR/pids"); do
    ! grep -qs '^State:.[^Z]' "/proc/$pid/status" || return 1
  done
  [[ -z $(ls -A "$TMPDIR") ]]
}
for victim in command worker; do
  rm -f "$TEST_TMPDIR/pids"
  script 'mkdir -p ~/a/b; chmod 500 ~/a; (setsid sleep 9000 & echo $$ $PPID $! >"$SCENARIO_DIR/pids"); while sleep 0.1; do :; done'
  sed -i 's/"30s"/"24h"/' "$file"
  $tenure run "$file" --programs >"$out" 2>&1 &
  command=$!
  eventually test -s "$TEST_TMPDIR/pids" || fail "the program did not start"
  ! all_gone || fail "the run is not under way"
  read -r _ worker _ <"$TEST_TMPDIR/pids"
  kill -KILL "${!victim}"
  wait "$command" 2>/dev/null && fail "a run whose $victim was killed passed"
  eventually all_gone || fail "something outlived the $victim (worker $worker)"
done

# Where tracing is not allowed, it says what to change.
for call in ptrace personality pidfd_getfd; do
  exits 2 tests/programs/forbid $call $tenure run fleets/tenure-exec --programs
  shows 'this machine does not allow' 'SYS_PTRACE' 'tenure live'
done

[[ -z $(ls -A "$TMPDIR") ]] || fail "files were left behind"
finish
