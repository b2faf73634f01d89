#!/usr/bin/env bash
# Opens timelines in headless Chromium, and uses them as a reader would.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

tenure=$PWD/tools/tenure
reader=$PWD/tests/tools/timeline_reader.js
cd "$TEST_TMPDIR"

browser=(chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
  --disable-component-update --disable-sync --disable-dev-shm-usage "--user-data-dir=$PWD/profile"
  "--window-size=1200,800")
((EUID != 0)) || browser+=(--no-sandbox)

read_page() {
  exits 0 "$tenure" run "$@" --html=page.html
  { cat page.html && echo '<script>' && cat "$reader" && echo '</script>'; } >read.html
  HOME=$PWD "${browser[@]}" --dump-dom "file://$PWD/read.html" 2>/dev/null | sed -n 's/.*<pre id="seen">//; /^seen /p' >"$out"
}

read_page incidents/kubernetes-125530
shows 'panels: 2$' 'acting pixels: [1-9][0-9]{3}' 'view: 0s..240s' 'after zooming in: 60s..180s' 'after panning: 84s..204s' \
  'tip: a is acting' 'tip: b GET: no answer' 'tip: dead_connection on b' 'tip: The Lease names b' 'tip: STUCK_FOLLOWER' \
  'text: .*nobody acts for' 'resources: 0$'

cat >marked-up.txtpb <<'SCENARIO'
name: "</title><b id=x>"
description: "</script><img src=x> <!-- @DATA@"
duration: "30s"
candidate { name: "<b id=x>Zoë" }
SCENARIO
read_page marked-up.txtpb
shows 'panels: 1$' 'foreign elements: 0$' 'text: .*&lt;/script&gt;&lt;img src=x&gt; &lt;!-- @DATA@' 'tip: &lt;b id=x&gt;Zoë is acting'

echo 'duration: "12h" candidate { name: "c" replicas: 3 elector: "client-go@0.36" }' >long.txtpb
exits 0 "$tenure" run long.txtpb --json
shows '"events":1[0-9]{5},'
read_page long.txtpb
shows 'panels: 1$' 'acting pixels: [1-9][0-9]{3}' 'tip: c-. PUT: 200 OK'

finish
