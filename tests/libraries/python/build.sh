#!/usr/bin/env bash
# build.sh ENVIRONMENT OUTPUT MODULE REQUIREMENTS SOURCE...: builds one Python program.
set -euo pipefail

# shellcheck source=/dev/null
source "$1"
# shellcheck source=tests/libraries/install.sh
source tests/libraries/install.sh
output=$2 module=$3 requirements=$4
sources=("${@:5}")
python=$(python3 -c 'import sys; print(sys.executable)')

# pip compiles the bytecode.
fill() {
  "$python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore \
    --no-deps --target "$folder" --requirement "$requirements"
  cp "${sources[@]}" "$folder"
}

cached_folder python "$requirements" "${sources[@]}" <("$python" --version)
write_launcher "$output" env PYTHONPATH="$folder" "$python" -u -S -m "$module"
