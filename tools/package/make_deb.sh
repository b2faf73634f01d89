#!/usr/bin/env bash
# make_deb.sh OUTPUT PROGRAM LICENSE SCENARIO...
set -euo pipefail

output=$1 program=$2 license=$3
shift 3
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
umask 022

install -D -s "$program" "$root/usr/bin/tenure"
install -D -m 644 "$license" "$root/usr/share/doc/tenure/copyright"
for scenario in "$@"; do
  install -D -m 644 "$scenario" "$root/usr/share/tenure/scenarios/${scenario#*scenarios/}"
done

# The packages of the libraries that the program names, at their present upstream versions.
depends=$(
  objdump -p "$program" | awk '$1 == "NEEDED" { print "*/" $2 }' | xargs dpkg-query --search |
    cut -d' ' -f1 | grep ":$(dpkg --print-architecture):$" | sed 's/:$//' | sort -u |
    xargs dpkg-query --show --showformat "\${Package} (>= \${Version})\n" |
    sed -E 's/-[^- ]*\)$/)/' | paste -sd, | sed 's/,/, /g'
)

mkdir "$root/DEBIAN"
cat >"$root/DEBIAN/control" <<CONTROL
Package: tenure
Version: $("$program" --version | cut -d' ' -f2)
Architecture: $(dpkg --print-architecture)
Maintainer: The Tenure authors
Section: devel
Priority: optional
Depends: $depends
Description: fault-injection simulator for Kubernetes leader election
 Replays incidents, searches for new ones, measures failover and recommends
 lease timings. "tenure exec" runs any program only while it leads.
CONTROL
SOURCE_DATE_EPOCH=1767225600 dpkg-deb --root-owner-group -Zgzip --build "$root" "$output" >/dev/null
