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

# A reader's own operator, and their own command.
mkdir -p "$TEST_TMPDIR"/home/{bin,config/crd}
cd "$TEST_TMPDIR/home"
cp "$root/$1" bin/manager
cp -rL "$root/tests/libraries/controller_runtime/manager/manifests" config/crd/bases
cat >bill <<'BILL'
#!/bin/sh
trap 'echo "bill: stopped"; exit' TERM
echo "bill: started"
while sleep 1 && [ "$1" = --forever ]; do :; done
BILL
chmod +x bill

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

finish
