#!/usr/bin/env bash
# A model that nothing holds to its library is marked wherever its verdict is shown.
set -uo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh
tenure=$PWD/tools/tenure
cd "$TEST_TMPDIR" || exit 2

cat >fleet.txtpb <<'END'
duration: "1m"
candidate { name: "a" }
candidate { name: "b" start: "1s" }
fault { at: "20s" on: "leader" crash {} }
END

# marks PATTERN COMMAND...: for Ray, but not for a checked model or for Tenure's own elector.
marks() {
  local pattern=$1 elector
  shift
  "$@" --elector=ray >"$out" 2>&1
  shows "$pattern"
  for elector in client-go@0.34 tenure; do
    "$@" --elector="$elector" >"$out" 2>&1
    shows .
    lacks '[Uu]nchecked model|"unchecked_models":\["'
  done
}

sentence='Unchecked model: no test compares ray with the real library'
for command in 'run fleet.txtpb' 'run fleet.txtpb --runs=2' 'run fleet.txtpb fleet.txtpb' \
  'bench fleet.txtpb --runs=2' 'search fleet.txtpb --runs=2' 'tune --timings=15/10/2 --runs=2' \
  'tune --outage=5s --runs=2'; do
  read -ra words <<<"$command"
  marks "$sentence" "$tenure" "${words[@]}"
  marks '"unchecked_models":\["ray"\]' "$tenure" "${words[@]}" --json
done
marks "$sentence" "$tenure" test fleet.txtpb --runs=2
marks ',ray,' "$tenure" bench fleet.txtpb --runs=2 --csv

# written FILE COMMAND...: prints the file that the command writes.
# shellcheck disable=SC2317 # marks calls it.
written() {
  "${@:2}" >/dev/null 2>&1
  cat "$1"
  rm "$1"
}
marks "$sentence" written page.html "$tenure" run fleet.txtpb --html=page.html
marks "$sentence" written cases.xml "$tenure" run fleet.txtpb --junit=cases.xml
marks 'unchecked model' written chart.svg "$tenure" bench fleet.txtpb --runs=2 --svg=chart.svg

cat >deleted.txtpb <<'END'
duration: "1m"
candidate { name: "a" }
candidate { name: "b" start: "1s" }
fault { at: "20s" delete_lease {} }
END
exits 1 "$tenure" search deleted.txtpb --elector=client-go@0.34 --out=checked.txtpb
exits 1 grep -i unchecked checked.txtpb
exits 1 "$tenure" search deleted.txtpb --elector=ray --out=unchecked.txtpb
exits 0 grep "^# $sentence" unchecked.txtpb
exits 0 "$tenure" run unchecked.txtpb
exits 1 "$tenure" tune --elector=ray --timings=15/14/2 --stop_time=20s --runs=10 --out=overlap.txtpb
exits 0 grep "^# $sentence" overlap.txtpb

# Each is the first or the last of a range.
for elector in fabric8@6.8.1 fabric8@7.0.0 fabric8@7.4.1 fabric8@7.7.0 python python@37 kube-scheduler@1.34; do
  exits 0 "$tenure" run fleet.txtpb --elector="$elector" --json
  shows '"unchecked_models":\[\]'
done
for elector in fabric8@6.9.0 fabric8@6.14.0 fabric8@7.5.0 python@36 controller-runtime@0.12; do
  exits 0 "$tenure" run fleet.txtpb --elector="$elector" --json
  shows "\"unchecked_models\":\\[\"$elector\"\\]"
done

exits 0 "$tenure" list electors verdicts
shows '^ray +unchecked$' '^fabric8 +6\.7\.2 to 6\.8, ' 'ray \(unchecked model\): '

finish
