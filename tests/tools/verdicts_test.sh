#!/usr/bin/env bash
# No command passes by doing nothing, drops what it was given, or compares unlike things in silence.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

tenure=$PWD/tools/tenure
cd "$TEST_TMPDIR"

# scenario NAME TEXT: two candidates for two minutes, and the text.
scenario() {
  printf 'duration: "2m"\ncandidate { name: "a" }\ncandidate { name: "b" start: "1s" }\n%s\n' "$2" >"$1.txtpb"
}
cut_off='fault { at: "40s..42s" on: "leader" partition {} }'

# Advice is for the component that was judged.
exits 0 "$tenure" tune --elector=kube-scheduler@1.34 --outage=45s --runs=100
shows '91s/51s/10s' 'release +on' 'request timeout +25.5s' --leader-elect-lease-duration=91s
# It shows what lies beyond its assumptions. Only a release makes lost replies harmful.
shows 'for 2[0-9.]+s if the replies to the leader.s writes are lost' 'for [0-9.]+s if the leader.s first renewal stalls'
exits 0 "$tenure" tune --timings=15/10/2 --runs=20
lacks 'Beyond those'
exits 0 "$tenure" tune --elector=client-go@0.33 --outage=45s --runs=100
lacks 'writes are lost'
shows 'release +off' 'request timeout +none' 'ReleaseOnCancel: false' --elector=kube-scheduler
lacks --leader-elect-
exits 0 "$tenure" tune --elector=kube-scheduler@1.34 --release=false --outage=45s --runs=100
shows 'does not ship with these settings'
lacks --leader-elect-
exits 1 "$tenure" tune --elector=client-go@0.34 --timings=137/107/26 --release --runs=100
shows 'spends' '107s' 'Cheapest cure: release off\.' 'Or: a lease of 25[0-9]s'
exits 1 "$tenure" tune --elector=kube-scheduler@1.34 --timings=15/10/2 --runs=100
shows 'safety margin +-2' 'Cheapest cure: a lease of 19s'
lacks 'release off'
# A release that gets through after a failed renewal comes before the controllers stop.
exits 1 "$tenure" tune --elector=controller-runtime@0.22 --timings=40/10/2 --release --stop_time=5s --runs=300
shows 'The margin is not the cause' 'Cheapest cure: release off'
# It does not take a lucky seed to see that.
exits 1 "$tenure" tune --elector=client-go@0.33 --timings=300/100/26 --release --stop_time=100ms --runs=5
shows 'released while the work'
# Nor when only an outage that ends with the last renewal lets the release through.
slow_manager=(--elector=controller-runtime@0.21 --stop_time=10s --release --candidates=2 --runs=20)
exits 1 "$tenure" tune "${slow_manager[@]}" --timings=47/22/1 --out=early.txtpb
shows 'released while the work' 'LeaseDuration: ptr.To\(47 \* time.Second\)'
exits 0 "$tenure" run early.txtpb
shows 'AS EXPECTED: .*TWO_LEADERS'
exits 1 "$tenure" tune "${slow_manager[@]}" --outage=20s --failover=90s
shows 'No timings can meet' 'With release off'
exits 2 "$tenure" tune --elector=controller-runtime --outage=20s
shows 'controller-runtime needs a version'
exits 1 "$tenure" tune --elector=kube-scheduler@1.34 --timings=91/51/10 --stop_time=5s --runs=20
shows 'no way to turn release off'
exits 1 "$tenure" tune --elector=controller-runtime@0.16 --outage=10s --stop_time=2s --runs=20
shows 'a standby that is asked to stop'
exits 1 "$tenure" tune --elector=python --timings=15/10/2 --release --runs=20
shows 'warning: --release' 'Neither release off nor'
exits 0 "$tenure" tune --timings=15/10/2 --candidates=1 --runs=50
shows '1, restarted after 10s' 'crash +median 25'

# The story of a stalled first renewal names the record from which the standby counted.
scenario stalled 'defaults { elector: "controller-runtime@0.25" }
  fault { after { event: WORK_STARTED } on: "a" for: "9s" hold {} } fault { at: "9.5s" on: "a" partition {} }'
exits 1 "$tenure" run stalled.txtpb
story=$(<"$out")
exits 0 tr -s ' \n' ' ' <<<"$story"
shows 'b compares renew times in whole seconds, .* first saw at 1.01s; counted from there, it would run out at 16.01s'

# A benchmark has a column for each expectation, as written.
scenario with "$cut_off"' expect { elector: "client-go@0.34" with { release: true } violation: TWO_LEADERS } expect { elector: "client-go@0.34" }'
exits 0 "$tenure" bench with.txtpb --runs=100
shows '0.34 \(expect 1\) +client-go@0.34 \(expect 2\)' 'release +on +off' 'two leaders +(9[0-9]|100) \([0-9]+%\) +0$' availability
scenario instant 'network { latency: "0s" } fault { at: "40s" on: "leader" stop {} }'
exits 0 "$tenure" bench instant.txtpb --runs=10 --json
shows '"runs_without_successor":0' '"failover_s":\{"min":0.0'

# An expectation that names no elector applies to any, and one that is skipped is named.
scenario any "$cut_off"' expect { losses: "0" } expect { elector: "ray" }'
exits 1 "$tenure" run any.txtpb --elector=client-go@0.34
shows 'losses is 1, not 0' 'expectation 2 \(ray\) is skipped'
exits 1 bash -c "$(sed -n 's/^Replay: //p' "$out")"
shows '== client-go@0.34' 'losses is 1, not 0'
exits 1 "$tenure" test any.txtpb --elector=client-go@0.34 --runs=2
exits 0 "$tenure" search with.txtpb --runs=20
shows 'Candidates: tenure' 'own faults were in every run' 'expectation 1 \(client-go@0.34\) are not searched; --expect=1'
exits 1 "$tenure" search with.txtpb --runs=20 --expect=1
shows 'Candidates: client-go@0.34, .*release on'

# Nothing passes by doing nothing.
scenario late 'fault { at: "5s" edit_lease {} optional: true } expect { with { start: "5m" } }'
exits 1 "$tenure" run late.txtpb --junit=late.xml
shows 'nobody ever led, so'
exits 0 grep 'failures="1"' late.xml
exits 1 "$tenure" bench late.txtpb --runs=5
exits 2 "$tenure" search late.txtpb --expect=1 --runs=5
echo 'duration: "9m" candidate { missing_lease_wait: "10m" }' >waits.txtpb
exits 1 "$tenure" run waits.txtpb
exits 2 "$tenure" search fleets/tenure --time=0s
shows 'no runs'
exits 2 "$tenure" search fleets/tenure --runs=3 --shard=5/10
exits 2 "$tenure" search fleets/client-go --faults=resign --runs=100
shows 'no fault took effect'
exits 2 "$tenure" test fleets/client-go --search_runs=500 --hunt=OVERSTAY
shows 'OVERSTAY cannot occur'
exits 2 "$tenure" test fleets/tenure --hunt=OVERSTAY
exits 2 "$tenure" test fleets/tenure --faults=crash
exits 2 "$tenure" search waits.txtpb --hunt=TWO_LEADERS
exits 2 "$tenure" search fleets/client-go-tight --hunt=FOREIGN_RELEASE
exits 2 "$tenure" search fleets/client-go --faults=traffic
echo 'duration: "14s" candidate { replicas: 2 }' >brief.txtpb
exits 2 "$tenure" search brief.txtpb --exhaustive --max_faults=1 --faults=pause
shows 'nobody became leader while faults could still start'

# Figures over many seeds are ranges.
mkdir seeds
scenario seeds/some 'defaults { elector: "client-go@0.34" restart {} } fault { at: "40s" for: "5s..15s" refuse {} } expect {} expect { restarts: "0" }'
exits 1 "$tenure" run seeds --runs=200
shows 'no violation +0s to [0-9.]+s +0 to 1 ' 'NO, in [0-9]{2,3} of 200' '[0-9]{2,3} of 200 seeds fail'
exits 1 "$tenure" run seeds/some.txtpb --runs=200
shows 'As expected on 200 of 200 seeds' 'restarts 0 to 1' 'FAILED on [0-9]{2,3} of 200 seeds'

# A leader that is cut off serves nobody.
scenario unserved 'fault { at: "40s" on: "leader" partition {} }'
exits 0 "$tenure" run unserved.txtpb --json
shows '"max_leaderless_s":5\.0' '"max_unserved_s":13\.[0-9]' '"availability":0\.8[67]' '"version":"[0-9]'
for fault in 'dead_connection {}' 'count: 1000 refuse {}' 'expire_credentials {}'; do
  scenario stuck 'defaults { elector: "client-go@0.34" } fault { at: "20s" on: "leader" '"$fault }"
  exits 0 "$tenure" run stuck.txtpb --json
  shows '"max_unserved_s":(1[3-9]|2[0-3])\.'
done
exits 0 "$tenure" run benchmarks/slow-writes --elector=tenure
shows 'no violation' 'availability [12][0-9]\.?[0-9]?%'

# A field that has no effect is named.
scenario ignored 'defaults { elector: "python"
release: true
request_timeout: "1s"
work { write_latency: "1s" } }
fault { at: "9s" traffic { requests: 9 } }
fault { at: "9s" on: "a" edit_lease {} }
fault { at: "9s" on: [] for: "1s" hold {} optional: true }'
for command in run bench test; do
  exits 0 "$tenure" "$command" ignored.txtpb --runs=2
  shows ':5: warning: release: python' ':6: warning: request_timeout' ':7: warning: write_latency' \
    ':8: warning: traffic' ':9: warning: on: edit_lease' ':10: warning: on: the list is empty'
done
"$tenure" run assumptions benchmarks fleets hazards incidents live regressions reports >"$out" 2>&1
lacks warning

# Replacing the elector says what it changed, and --keep_settings changes nothing.
scenario kept 'defaults { elector: "client-go@0.34" release: false on_loss: EXIT rate_limit {} restart {} } '"$cut_off"
for command in run 'run --json' 'run seeds' 'bench --runs=2' 'bench --runs=2 --csv' 'search --runs=20' 'test --runs=2'; do
  read -ra words <<<"$command"
  "$tenure" "${words[@]}" kept.txtpb --elector=tenure 2>&1 | tr -s '\n ' ' ' >"$out"
  shows 'release: false -> true' 'on_loss: EXIT -> REJOIN' 'rate_limit: 5 a second -> none'
done
exits 0 "$tenure" run kept.txtpb --elector=tenure --keep_settings --json
shows '"changed":\[\]' '"restarts":1' '"release":"off"'
exits 0 "$tenure" run kept.txtpb --elector=kube-scheduler@1.21 --json
shows '"release":"off","on_loss":"EXIT","request_timeout":"5s"'
"$tenure" run kept.txtpb --elector=kube-scheduler@1.22 --json >"$out" || true
shows '"release: false -> true"'

scenario timings 'fault { at: "40s" crash {} } expect {} expect { with { lease_duration: "12s" } }'
for command in 'run seeds' 'bench --runs=2'; do
  read -ra words <<<"$command"
  "$tenure" "${words[@]}" timings.txtpb >"$out" || true
  shows 15s/10s/2s 12s/10s/2s 'expect 2'
done

# A story says when a Term ended the work.
"$tenure" new starter.txtpb >/dev/null
exits 0 "$tenure" run starter.txtpb
shows 'is cut short because a rival may start'

# It states only what the run shows.
scenario deleted 'defaults { elector: "client-go@0.34" } fault { at: "40.1s" on: "a" for: "20s" partition {} } fault { at: "41s" delete_lease {} }'
exits 1 "$tenure" run deleted.txtpb
tr -s '\n ' ' ' <"$out" >joined && mv joined "$out"
shows 'b found the Lease deleted at 41s'
lacks 'wall clock'

# What a search writes can be replayed.
exits 1 "$tenure" search fleets/tenure --faults=roll_back --seed=301 --out=rolled.txtpb
exits 0 "$tenure" run rolled.txtpb
shows TOKEN_ORDER

finish
