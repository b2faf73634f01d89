#!/usr/bin/env bash
# make_manual.sh PROGRAM: prints the manual page, made from the program's --help.
set -euo pipefail

program=$1

# Keeps text from being read as roff.
verbatim() {
  echo .nf
  sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/^[.']/\\\\\&&/" -e "s/'/\\\\(aq/g" -e 's/`/\\(ga/g'
  echo .fi
}

cat <<ROFF
.TH TENURE 1 "" "$("$program" --version)"
.SH NAME
tenure \\- simulate Kubernetes leader election under faults
.SH SYNOPSIS
.B tenure
.I COMMAND
.RI [ ARGUMENT ...]
.SH DESCRIPTION
ROFF
"$program" --help | verbatim
echo .SH COMMANDS
for command in $("$program" --help | sed -nE 's/^  ([a-z]+) .*/\1/p'); do
  echo ".SS tenure $command"
  help=$("$program" "$command" --help)
  sed '/^Flags:/,$d' <<<"$help" | verbatim
  sed -n '/^Flags:/,$p' <<<"$help" | while read -r flag meaning; do
    [[ $flag == --* ]] || continue
    echo .TP
    printf '%s\n%s\n' "$flag" "$meaning" | verbatim | sed -e '/^\.\(nf\|fi\)$/d' -e '2s/^/.B /'
  done
done
cat <<'ROFF'
.SH FILES
.TP
.I /usr/share/tenure/scenarios
The bundled scenarios.
.TP
.I /usr/share/tenure/scenario.proto
The schema of scenario files.
ROFF
