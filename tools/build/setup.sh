# shellcheck shell=bash
# Installs what the build needs. Sourced by tools/bazel and .ci/run.

export TENURE_CACHE="${TENURE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tenure}"

say() { echo "tenure: $*" >&2; }

die() {
  say "$@"
  exit 2
}

# Installs those of the named Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    return 0 # Not Debian: the build names whichever library it cannot find.
  fi
  local installed package missing=() as_root=()
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing missing Debian packages: ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "run as root: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2 || say "could not refresh the package lists"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
    -o DPkg::Lock::Timeout=300 --no-install-recommends "${missing[@]}" >/dev/null ||
    die "could not install: ${missing[*]}"
}

conda_program() {
  command -v micromamba || command -v mamba || command -v conda
}

# need_conda NAME SPEC...: installs conda-forge packages in $TENURE_CACHE/NAME.
need_conda() {
  local prefix="$TENURE_CACHE/$1" conda
  shift
  [[ -e "$prefix/.complete" ]] && return 0
  conda=$(conda_program) || die "$* comes from conda-forge: install micromamba, mamba or conda"
  say "installing $* from conda-forge in $prefix"
  rm -rf "$prefix"
  mkdir -p "$TENURE_CACHE"
  "$conda" create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null || return 1
  touch "$prefix/.complete"
}

# Sets TENURE_CLANG_BIN. From 22 clang-tidy skips the system's headers, and takes
# under half as long as Debian's.
need_clang() {
  need_conda clang-tools-22.1.0 clang-tools=22.1.0 clang-22=22.1.0 || die "could not install Clang"
  export TENURE_CLANG_BIN="$TENURE_CACHE/clang-tools-22.1.0/bin"
}

# Sets TENURE_GO to a Go that can fetch another as a module: 1.21 or later.
need_go() {
  if [[ "$(go env GOVERSION 2>/dev/null)" =~ ^go1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= 21)); then
    TENURE_GO=$(command -v go)
  else
    need_conda go-1.26.3 go-nocgo=1.26.3 || die "could not install Go"
    TENURE_GO="$TENURE_CACHE/go-1.26.3/bin/go"
  fi
  export TENURE_GO
}
