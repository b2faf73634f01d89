#!/usr/bin/env bash
# The template of a command that finds some programs on its PATH.
set -euo pipefail

# Tenure looks here for its bundled scenarios.
export TEST_SRCDIR=${TEST_SRCDIR:-$(realpath "$0.runfiles")}
PATH="%FOLDERS%:$PATH" exec "$TEST_SRCDIR/tenure/%COMMAND%" "$@"
