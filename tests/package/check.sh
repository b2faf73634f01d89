#!/usr/bin/env bash
# Installs the .deb on this machine, replays the incidents in an empty folder,
# and removes it again. Needs root.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TEST_TMPDIR=$(mktemp -d)
# shellcheck source=tests/tools/expect.sh
source "$root/tests/tools/expect.sh"

if dpkg-query --status tenure >/dev/null 2>&1; then
  echo "the tenure package is already installed, and this check would remove it" >&2
  exit 1
fi
as_root=()
((EUID == 0)) || as_root=(sudo)

cd "$root"
tools/bazel build //tools/package:deb
trap '"${as_root[@]}" dpkg --purge tenure >/dev/null; rm -rf "$TEST_TMPDIR"' EXIT
exits 0 "${as_root[@]}" dpkg --install bazel-bin/tools/package/tenure.deb
exits 0 dpkg-query --show --showformat "\${Depends}" tenure
shows libprotobuf libcurl

mkdir "$TEST_TMPDIR/empty"
cd "$TEST_TMPDIR/empty"
exits 0 /usr/bin/tenure --version
shows '^tenure [0-9]+\.[0-9]+\.[0-9]+$'
exits 0 /usr/bin/tenure run incidents
shows '17 of 17 as expected'

finish
