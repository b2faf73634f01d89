#!/usr/bin/env bash
# Checks the images and the .deb. It installs the .deb on this machine, replays
# the incidents in an empty folder, and removes it again. Needs root.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TEST_TMPDIR=$(mktemp -d)
# shellcheck source=tests/tools/expect.sh
source "$root/tests/tools/expect.sh"
# shellcheck source=tests/docs/blocks.sh
source "$root/tests/docs/blocks.sh"
# shellcheck source=tools/build/setup.sh
source "$root/tools/build/setup.sh"
need_packages lintian man-db skopeo

if dpkg-query --status tenure >/dev/null 2>&1; then
  echo "the tenure package is already installed, and this check would remove it" >&2
  exit 1
fi
as_root=()
((EUID == 0)) || as_root=(sudo)

cd "$root"
tools/bazel build //tools/package:all
trap '"${as_root[@]}" dpkg --purge tenure >/dev/null; rm -rf "$TEST_TMPDIR"' EXIT

# skopeo checks every digest as it copies. Each image then runs as the only
# files of a root, as its own user.
for name in tenure tenure-exec; do
  image=bazel-bin/tools/package/$name.oci.tar files=$TEST_TMPDIR/$name
  exits 0 skopeo inspect --config "docker-archive:$image"
  shows "\"/usr/bin/$name\""
  exits 0 skopeo --insecure-policy copy "oci-archive:$image" "dir:$files.layers"
  mkdir "$files"
  layer=$(skopeo inspect --format '{{index .Layers 0}}' "dir:$files.layers")
  tar -C "$files" -xpf "$files.layers/${layer#sha256:}"
  exits 0 "${as_root[@]}" chroot --userspec=65532:65532 "$files" "/usr/bin/$name" --version
  shows "^$name [0-9]"
done
exits 0 find "$TEST_TMPDIR/tenure-exec" -name '*.so*'
lacks .
# What each pod of the Indexed Job in docs/search.md does. The program finds its
# scenarios through /proc, which a container has and a chroot lacks.
mkdir -p "$TEST_TMPDIR/tenure/proc/self"
ln -s /usr/bin/tenure "$TEST_TMPDIR/tenure/proc/self/exe"
exits 0 "${as_root[@]}" env JOB_COMPLETIONS=50 JOB_COMPLETION_INDEX=7 \
  chroot --userspec=65532:65532 "$TEST_TMPDIR/tenure" /usr/bin/tenure search fleets/tenure --runs=5000 --json
shows '"runs":100,'

exits 0 lintian --fail-on error bazel-bin/tools/package/tenure.deb
# Not from the installed files: a slim system leaves out manual pages.
dpkg-deb --extract bazel-bin/tools/package/tenure.deb "$TEST_TMPDIR/deb"
exits 0 man --warnings --local-file "$TEST_TMPDIR/deb/usr/share/man/man1/tenure.1.gz"
shows 'tenure exec' '--on_loss'
lacks 'warning: '
# The manual's commands install it.
extract_blocks .
allow_sudo
IMAGE=oci:$TEST_TMPDIR/copied run_blocks package
exits 0 dpkg-query --show --showformat "\${Depends}" tenure
shows libprotobuf libcurl

mkdir "$TEST_TMPDIR/empty"
cd "$TEST_TMPDIR/empty"
exits 0 /usr/bin/tenure --version
shows '^tenure [0-9]+\.[0-9]+\.[0-9]+$'
exits 0 /usr/bin/tenure run incidents
shows '17 of 17 as expected'
exits 0 grep 'message Scenario' /usr/share/tenure/scenario.proto

# completes WORD...: what Tab would offer for the last word.
# shellcheck disable=SC2317 # `exits` calls it.
completes() {
  # shellcheck source=tools/package/completion.bash
  source /usr/share/bash-completion/completions/tenure
  COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
  _tenure "$1" "${!#}"
  echo "${COMPREPLY[*]}"
}
exits 0 completes /usr/bin/tenure se
shows '^search$'
exits 0 completes /usr/bin/tenure exec --on
shows '^--on_loss$'

finish
