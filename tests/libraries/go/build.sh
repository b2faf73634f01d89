#!/usr/bin/env bash
# build.sh ENVIRONMENT OUTPUT GO_MOD GO_SUM SOURCE...: builds one Go program, or
# lints it if OUTPUT ends in ".lint".
set -euo pipefail

# shellcheck source=/dev/null
source "$1"
output=$PWD/$2
module=$(mktemp -d)
trap 'rm -rf "$module"' EXIT
cp "$3" "$module/go.mod"
cp "$4" "$module/go.sum"
cp "${@:5}" "$module"
cd "$module"

# Any Go from 1.21 on fetches this one as a module. client-go 0.38 needs it.
export GOTOOLCHAIN=go1.27.3 CGO_ENABLED=0
# Two builds at once would each compile the packages that they share.
mkdir -p "$TENURE_CACHE"
exec 9>"$TENURE_CACHE/go.lock"
flock 9
# Computing takes no virtual time, so it is the compiler's time that is saved.
flags=(-trimpath -buildvcs=false -gcflags='all=-N -l -dwarf=false')
# The compiler collects its garbage less often, which also saves time.
export GOGC=400
if [[ "$output" == *.lint ]]; then
  "$TENURE_GO" vet "${flags[@]}" .
  "$("$TENURE_GO" env GOROOT)/bin/gofmt" -d . | tee "$output"
  [[ ! -s "$output" ]]
else
  "$TENURE_GO" build "${flags[@]}" -ldflags='-s -w' -o "$output" .
fi
