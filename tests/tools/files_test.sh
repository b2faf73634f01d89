#!/usr/bin/env bash
# No output loses data or steers a terminal, and no input takes the machine.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

tenure=$PWD/tools/tenure
cd "$TEST_TMPDIR"
plain='duration: "1m" candidate { name: "r" replicas: 2 } fault { at: "30s" on: "leader" crash {} }'

mkdir two
echo "$plain" | tee two/a.txtpb >two/b.txtpb
exits 2 "$tenure" run --html two/*.txtpb
exits 2 "$tenure" bench --svg two/*.txtpb
exits 0 cmp two/a.txtpb two/b.txtpb
exits 2 "$tenure" run two --html --json
shows '--html needs a value'
exits 2 "$tenure" run two --html=same --junit=./same
echo earlier >log
"$tenure" run two --junit=/dev/stdout >>log
"$tenure" run two --junit=/dev/fd/3 3>>log >/dev/null
exits 0 cat log
shows '^earlier$' '2 of 2 as expected' '<testcase .* time="[0-9]+\.[0-9]{3}"'
exits 0 test "$(grep -c '<testsuites' log)" = 2

exits 0 "$tenure" run - <two/a.txtpb
shows LEADS
exits 0 "$tenure" bench two --runs=5 --csv
exits 0 test "$(wc -l <<<"$("$tenure" bench two --runs=5 --csv)")" = 3

# ESC and U+009B, in a name, a holder and a file's name.
mkdir odd
file=odd/$'x\e[2J\xc2\x9b\x9b.txtpb'
printf '%s\n' 'duration: "1m" lease { holder: "h\033\302\233" } candidate { name: "n\302\233" elector: "client-go@0.34" replicas: 2 }
  fault { at: "30s" on: "leader" crash {} } expect { name: "e\033\302\233" losses: "5" }' >"$file"
echo 'nonsense' >odd/$'bad\e\xc2\x9b.txtpb'
for command in 'run odd' 'run odd --verbose' 'run odd --json' 'run odd --junit=/dev/stdout' 'run odd --html=/dev/stdout' \
  'bench odd --runs=2' 'bench odd --runs=2 --csv'; do
  read -ra words <<<"$command"
  exits 2 "$tenure" "${words[@]}"
  LC_ALL=C lacks $'\e|\x9b'
done
for command in search test; do
  exits 1 "$tenure" "$command" "$file"
  LC_ALL=C lacks $'\e|\x9b'
done
exits 1 bash -c "$(sed -n 's/^Replay: //p' "$out")"

# Long runs make a page of bounded size, in bounded memory.
{
  echo 'duration: "100h" candidate { replicas: 3 elector: "client-go@0.34" }'
  printf 'expect {}\n%.0s' {1..30}
} >long.txtpb
exits 0 bash -c "ulimit -v 1500000; exec '$tenure' run long.txtpb --json --jobs=1 --html=long.html"
shows 'room for only the first [0-9] of 30 runs'
exits 0 test "$(stat -c %s long.html)" -lt 64000000

{
  echo 'duration: "10m" candidate { replicas: 10000 }'
  printf 'fault { at: "1s" delay { reply: "%dus" } }\n' {1..1000}
} >huge.txtpb
exits 2 "$tenure" run huge.txtpb
shows 'passed the limit'

finish
