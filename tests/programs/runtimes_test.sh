#!/usr/bin/env bash
# One seed gives one run in every language, on a quiet machine and on a busy one.
# Seed 7 is played 4 * ROUNDS times in each, half of them beside other runs.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh
# shellcheck source=tests/programs/runtimes.sh
source tests/programs/runtimes.sh

rounds=${ROUNDS:-1}
write_fleets "$TEST_TMPDIR"

# A seed's digest, and then its terms.
summary() { sed -E 's/.*"seed":([0-9]+).*"deterministic":([a-z]+),"digest":"([0-9a-f]+)".*"terms":(\[[^]]*\]).*/\1 \2 \3 \4/'; }

# play FILE FLAG...: every verdict will do, but not an error.
play() { { tools/tenure run "$@" --programs --json 2>>"$out" || (($? == 1)); } | summary; }

for runtime in "${RUNTIMES[@]}"; do
  file="$TEST_TMPDIR/$runtime.txtpb" results="$TEST_TMPDIR/$runtime.results"
  cat >>"$file" <<'FAULTS'
fault { at: "30s" for: "3s" on: "leader" pause {} }
fault { at: "60s" on: "leader" stop {} }
fault { at: "120s" on: "leader" crash {} }
fault { at: "180s" for: "25s" on: "leader" partition {} }
fault { at: "210s" on: "b" clock { step: "1h" rate: 1.02 } }
FAULTS
  : >"$out"
  # A command plays its first seed twice, and calls it deterministic if both agree.
  for ((i = 0; i < rounds; i++)); do play "$file" --seed=7 --jobs=1; done >"$results"
  timeout 1h sha256sum /dev/zero &
  busy=$!
  for ((i = 0; i < rounds; i++)); do play "$file" --seed=7 --runs=2 --jobs=$((2 + i % 3)); done >>"$results"
  kill "$busy"
  cat "$results" >>"$out"
  runs=$((2 * $(grep -c '^7 true' "$results" || true)))
  echo "$runtime: seed 7 gave $(grep '^7 ' "$results" | sort -u | wc -l) digest in $runs runs"
  ((runs == 4 * rounds)) || fail "$runtime: only $runs of $((4 * rounds)) runs were deterministic"
  (($(sort -u "$results" | wc -l) == 2)) || fail "$runtime: a seed gave two different runs"
  (($(cut -d' ' -f4 "$results" | sort -u | wc -l) == 2)) || fail "$runtime: two seeds gave the same terms"
  (($(head -n 1 "$results" | grep -o from_s | wc -l) >= 4)) || fail "$runtime: a failover is missing"
done

# A JVM keeps no file for other JVMs to find.
cat >"$TEST_TMPDIR/flags.txtpb" <<'SCENARIO'
duration: "1s"
candidate { name: "a" program { command: ["java", "-XX:+PrintFlagsFinal", "-version"] acts_from: "UsePerfData += false" } }
SCENARIO
exits 0 tools/tenure run "$TEST_TMPDIR/flags.txtpb" --programs

finish
