#!/usr/bin/env bash
# Runs the manual's commands and scenarios that need real programs.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh
# shellcheck source=tests/docs/blocks.sh
source tests/docs/blocks.sh

root=$PWD
extract_blocks "$root"
stand_in tenure "TEST_SRCDIR='$TEST_SRCDIR' exec '$root/tests/services/tenure.sh' \"\$@\""

# A reader's own operator.
mkdir -p "$TEST_TMPDIR"/home/{bin,config/crd}
cd "$TEST_TMPDIR/home"
cp "$root/$1" bin/manager
cp -rL "$root/tests/libraries/controller_runtime/manager/manifests" config/crd/bases

run_blocks real --programs

for block in "$blocks"/*.sh.exec; do
  cat >exec.txtpb <<SCENARIO
duration: "20s"
candidate { program { command: ["sh", "$block"] acts_from: "tenure: leading" } }
SCENARIO
  exits 0 tenure run exec.txtpb --programs --show_output
  shows 'LEADS'
  grep -q -e --sidecar "$block" || shows 'bill: started'
done

# A command that ignores TERM has stopped once it is killed.
sed -i 's/^trap.*/trap "" TERM/' bill
exits 0 tenure run billing.txtpb --programs --show_output
shows '== real tenure exec' 'was killed'

finish
