#!/usr/bin/env bash
# Services, and faults on the links between real programs.
# shellcheck disable=SC2016 # Tenure expands the scenarios' variables.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

skip_unless_tracing

tenure=tools/tenure
file="$TEST_TMPDIR/s.txtpb"
PATH=$PWD/tests/programs:$PATH

# scenario MODE TEXT [SERVER_WORD]: the candidates run `peer MODE`, beside one `peer server`.
scenario() {
  cat >"$file" <<SCENARIO
duration: "20s"
service { name: "lock" program { command: ["peer", "server", "${3:-}"] ready_from: "^listening" } }
defaults { program { command: ["peer", "$1", "\$(ADDRESS_LOCK)"] acts_from: "^leading (?P<term>.*)" acts_until: "^following" } }
able_to_lead { reaches: "lock" }
checks { stuck_after: "4s" }
$2
SCENARIO
}
one='candidate { name: "a" }'
two='candidate { name: "a" } candidate { name: "b" start: "1s" }'

# probe FAULT_FIELDS: what one candidate sees of a fault from 4.5 s on.
probe() {
  scenario probe "$one fault { at: \"4.5s\" $1 }"
  exits 0 "$tenure" run "$file" --programs --show_output --verbose
}

# A candidate waits for the service. A connection and an echo each take a round trip.
probe 'for: "3s" on: "a" partition {}'
shows '0\.30.s +lock +is ready' '0\.30.s +a +starts' 'lock \| accepted 127\.77\.0\.1$' 'a +connects to lock, port 7000' \
  '4\.010s +a \| connect ok 10ms' '4\.010s +a \| echo ok 10ms' \
  '5\.500s +a \| connect hangs 500ms' '7\.500s +lock \| got probe' '7\.505s +a \| echo ok 2505ms' \
  '8\.010s +a \| connect ok 10ms' 'cut off\) 3s' 'twice, and did the same'

probe 'for: "3s" on: "a" direction: IN partition {}'
shows 'partition \(inward only\) on a' '5\.010s +a \| connect ok' '5\.005s +lock \| got probe' '7\.500s +a \| echo ok'
probe 'for: "3s" on: "lock" to: "a" direction: IN partition {}'
shows 'on lock \(links with a\)' '5\.500s +a \| connect hangs' '7\.500s +lock \| got probe'

probe 'for: "3s" on: "a" delay { request: "100ms" reply: "20ms" }'
shows '5\.105s +lock \| got probe' '5\.130s +a \| echo ok' '5\.130s +a \| connect ok' '8\.010s +a \| echo ok'

# Each loss costs a retransmission: 200 ms, then 400 more.
probe 'on: "a" direction: OUT probability: 0.4 partition {}'
shows '^ +1.\.010s +a \| echo ok 10ms' 'echo ok (210|610|1410)ms'
lacks 'echo ok ([2-9].|[13-5]..)ms'
# It is the same chance when both ends are targets.
probe 'on: "a" probability: 0.4 partition {}'
grep 'a |' "$out" >"$TEST_TMPDIR/one_end"
probe 'on: ["a", "lock"] probability: 0.4 partition {}'
grep 'a |' "$out" | cmp - "$TEST_TMPDIR/one_end" || fail "a loss on both ends is drawn twice"

probe 'for: "3s" on: "a" refuse {}'
shows '5\.010s +a \| connect refused 10ms' '5\.000s +a \| echo closed' '8\.010s +a \| connect ok'

probe 'for: "3s" on: "a" dead_connection {}'
shows '5\.010s +a \| connect ok' '7\.505s +a \| echo ok 2505ms'
scenario probe "$one"' heal: "10s" fault { at: "4.5s" on: "a" dead_connection {} }'
exits 0 "$tenure" run "$file" --programs --show_output
shows '19\.010s +a \| connect ok'
lacks '^ +([5-9]|1.)\....s +a \| echo'

# The kernel of a frozen process still takes connections. That of a dead one refuses them.
probe 'for: "3s" on: "lock" pause {}'
shows '5\.010s +a \| connect ok' '7\.505s +a \| echo ok 2505ms'
probe 'for: "3s" on: "lock" crash {}'
shows '5\.010s +a \| connect refused' '5\.0..s +a \| echo closed' '7\.80.s +lock +is ready' '8\.010s +a \| connect ok' 'restarts 0'

# A sender waits when the link is full, and no byte is lost or moved.
scenario bulk "$one"' fault { after { event: READY plus: "8ms" } for: "5s" on: "a" partition {} }'
exits 0 "$tenure" run "$file" --programs --show_output
shows '5\.3..s +a \| written' 'a \| leading 1'

# A fault on a link that nobody uses has shown nothing.
scenario client "$two"' fault { at: "5s" on: "a" to: "b" partition {} }'
exits 1 "$tenure" run "$file" --programs
shows 'the partition fault at line 6 never took effect'

scenario client "$two"' fault { at: "0s" for: "9s" dead_connection {} } fault { at: "0s" delay { request: "1ms" } }'
exits 1 "$tenure" run "$file" --programs
shows 'the dead_connection fault at line 6 never took effect'
scenario client "$one"' fault { at: "2s" on: "a" direction: IN optional: true refuse {} }'
exits 0 "$tenure" run "$file" --programs
shows 'availability 100%'

# The data folder outlives a crash, and a server that forgets hands out a number twice.
restart='fault { at: "5s" for: "1s" on: "lock" crash {} } fault { at: "5s" on: "a" crash {} }'
scenario client "$two $restart"
exits 0 "$tenure" run "$file" --programs --html="$TEST_TMPDIR/page.html"
shows 'a +wins term 1' 'b +wins term 2'
exits 0 grep -F '"serving"' "$TEST_TMPDIR/page.html"
lacks '"name":"Lease"'
scenario client "$two $restart" forgetful
exits 1 "$tenure" run "$file" --programs
shows 'DUPLICATE_TERM: b leads in a term that a has already led in'

# Overlaps, and how much of one the numbers may excuse.
cut='fault { at: "5s" for: "5s" on: "leader" partition {} }'
scenario client "$two $cut"' expect { holder_changes: "1" } expect { with { program { args: "deaf" } } violation: TWO_LEADERS }'
exits 0 "$tenure" run "$file" --programs
sed -i 's/"4s"/"4s" fenced_overlap: "1s"/' "$file"
exits 0 "$tenure" run "$file" --programs --expect=2
sed -i 's/fenced_overlap: "1s"/fenced_overlap: "5s"/' "$file"
exits 1 "$tenure" run "$file" --programs --expect=2
shows 'a and b both act for [23]\..*which fenced_overlap allows' 'TWO_LEADERS was expected, but did not occur'

sed -i 's/for: "5s" //; s/at: "5s"/at: "16s"/' "$file"
exits 0 "$tenure" run "$file" --programs --expect=2
shows 'TWO_LEADERS .* and still going'

# A follower is stuck only while it is able to lead.
scenario client "$two"' fault { at: "5s" on: "a" crash {} } fault { at: "5s" on: "b" partition {} }'
exits 0 "$tenure" run "$file" --programs
shows 'NOT JUDGED: nobody leads for the last 15s'
exits 0 "$tenure" run "$file" --programs --json
shows '"not_judged_s":15'
scenario client "$two"' fault { at: "5s" on: "a" crash {} }'
sed -i 's/stuck_after: "4s"/stuck_after: "1s"/' "$file"
exits 1 "$tenure" run "$file" --programs
shows 'STUCK_FOLLOWER: nobody acts for .*b was able to lead; a takeover should take at most 1s'

# A refusal also keeps it from a service that it has not tried.
scenario client "$one"' fault { at: "5s" on: "a" direction: OUT refuse {} }'
sed -i 's/name: "lock"/& replicas: 2/; s/ADDRESS_LOCK/&_1/' "$file"
exits 0 "$tenure" run "$file" --programs
shows 'NOT JUDGED'

# A service that does not come back must not pass for one that a fault keeps down.
scenario client "$one"' fault { at: "5s" for: "1s" on: "lock" crash {} }'
sed -i 's/\["peer", "server", ""\]/["sh", "-c", "mkdir $DATA_DIR\/pid \&\& exec peer server"]/' "$file"
exits 1 "$tenure" run "$file" --programs
shows 'STUCK_SERVICE: lock is not ready, or keeps exiting, for 14s'

# Search, shrinking, and a chart of several files.
scenario client "$two"' expect {} expect { with { program { args: "deaf" } } }'
exits 1 "$tenure" search "$file" --programs --expect=2 --faults=network --out="$TEST_TMPDIR/found.txtpb"
shows 'Found TWO_LEADERS' 'faults to 1:'
exits 0 "$tenure" run "$TEST_TMPDIR/found.txtpb" --programs
exits 0 "$tenure" search "$file" --programs --expect=1 --faults=partition,refuse,crash --runs=30
mkdir "$TEST_TMPDIR/bench"
for kind in crash partition; do
  scenario client "$two fault { at: \"5s..6s\" on: \"leader\" $kind {} }"
  cp "$file" "$TEST_TMPDIR/bench/$kind.txtpb"
done
exits 0 "$tenure" bench "$TEST_TMPDIR/bench" --programs --runs=4 --svg="$TEST_TMPDIR/chart.svg"
exits 0 cat "$TEST_TMPDIR/chart.svg"
shows '>real peer<' '>crash<' '>partition<' '>(1\.9|2\.[01])s<'

# A service can stand beside an election on the fake API server.
cat >"$file" <<'SCENARIO'
duration: "90s"
service { name: "lock" program { command: ["peer", "server"] ready_from: "^listening" } }
candidate { name: "a" }
candidate { name: "b" start: "5s" }
fault { at: "20s" for: "20s" on: "a" to: "lock" optional: true partition {} }
fault { at: "50s" on: "a" partition {} }
SCENARIO
exits 0 "$tenure" run "$file" --programs
shows '6.\....s +b +wins the election' 'terms lost 1' '"lock" never had a connection'

# Mistakes that would otherwise pass for quiet runs.
scenario client "$two $cut"
exits 2 "$tenure" run "$file"
shows 'add --programs'
exits 2 "$tenure" run "$TEST_TMPDIR/bench"
shows 'is skipped: it needs --programs' 'nothing was played'
grep -v able_to_lead "$file" >"$TEST_TMPDIR/forgot.txtpb"
exits 2 "$tenure" run "$TEST_TMPDIR/forgot.txtpb" --programs
shows 'add able_to_lead'
exits 1 "$tenure" run "$file" --programs --set=program.args=deaf
shows 'TWO_LEADERS'
exits 2 "$tenure" live "$file"
shows 'tenure live. does not support; use .tenure run --programs'
exits 2 "$tenure" search "$file" --programs --faults=reject
shows 'reject needs the Lease'
exits 2 "$tenure" search "$file" --programs --faults=server
shows 'faults=server includes .*, which needs the Lease'
exits 2 "$tenure" search "$file" --programs --hunt=FOREIGN_RELEASE
shows 'FOREIGN_RELEASE cannot occur'
sed -i 's/\^listening/^ready/; s/on: "leader"/on: "lock"/' "$file"
exits 2 "$tenure" run "$file" --programs
shows ':2: service "lock": it was never ready' '\| listening'
sed -i 's/"server"/"sever"/' "$file"
exits 2 "$tenure" run "$file" --programs
shows ':2: service "lock": its program ended with status 2 before any fault' '\| unknown mode sever'
scenario client "$one"
sed -i 's/\^leading (/^(/' "$file"
exits 2 "$tenure" run "$file" --programs
shows 'the term "leading 1" is not a decimal number'
scenario client "$one"
sed -i 's/"4s"/"4s" enable: DUPLICATE_TERM/; s/?P<term>//' "$file"
exits 2 "$tenure" run "$file" --programs
shows ':5:.*DUPLICATE_TERM cannot occur, because no acts_from captures the term'
scenario client "$one"
sed -i 's/\["peer", "client", [^]]*\]/["bash", "-c", "echo >\/dev\/udp\/127.0.0.1\/53"]/' "$file"
exits 2 "$tenure" run "$file" --programs
shows 'DNS \(for a host.s name, write \$\(ADDRESS_NAME\)\)'
lacks 'tenure live'

finish
