#!/usr/bin/env bash
# checkout.sh bazel|bazel-real: runs the manual's commands that call Bazel, which no Bazel test can.
# With `bazel`, it also checks the manual's links, and the targets that it names.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/../.."
TEST_TMPDIR=$(mktemp -d)
trap 'rm -rf "$TEST_TMPDIR"' EXIT
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh
# shellcheck source=tests/docs/blocks.sh
source tests/docs/blocks.sh

# As GitHub makes them from a page's headings.
anchors() {
  sed -nE 's/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

check_links() {
  local page link file
  for page in README.md docs/*.md tests/data/README.md; do
    while read -r link; do
      file=$(dirname "$page")/${link%%#*}
      [[ $link != '#'* ]] || file=$page
      [[ -e $file ]] || fail "$page links to $link, which does not exist"
      [[ $link != *'#'* ]] || anchors "$file" | grep -x -- "${link#*#}" >/dev/null ||
        fail "$page links to $link, which has no such heading"
    done < <(grep -oE '\]\([^):]+\)' "$page" | sed -E 's/^..|.$//g')
  done
}

extract_blocks .
run_blocks "$1"
if [[ $1 == bazel ]]; then
  check_links
  # A .bzl file is no target. tests/workspace/check.sh loads those.
  targets=$(grep -ohE '//(tests|tools|lib)[a-z_/]*:[a-z0-9_.-]*[a-z0-9]' README.md docs/*.md | grep -v '[.]bzl$')
  exits 0 tools/bazel query "set($targets)"
fi

finish
