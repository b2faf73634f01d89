#!/usr/bin/env bash
# build.sh ENVIRONMENT OUTPUT SOURCE...: builds the Node program.
set -euo pipefail

# shellcheck source=/dev/null
source "$1"
# shellcheck source=tests/libraries/install.sh
source tests/libraries/install.sh
output=$2
sources=("${@:3}")

fill() {
  cp "${sources[@]}" "$folder"
  (cd "$folder" && npm ci --silent --ignore-scripts --no-audit --no-fund)
}

cached_folder npm-elector "${sources[@]}"
write_launcher "$output" "$(command -v node)" "$folder/main.js"
