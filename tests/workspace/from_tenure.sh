#!/usr/bin/env bash
# Runs one of Tenure's tests in another workspace. They open their data by paths from Tenure's root.
set -euo pipefail

test=$(realpath --no-symlinks "$1")
shift
cd "$TEST_SRCDIR/tenure"
exec "$test" "${@#external/tenure/}"
