#!/usr/bin/env bash
# make_deb.sh OUTPUT PROGRAM SCHEMA COMPLETION SCENARIO...
set -euo pipefail

output=$1 program=$2 schema=$3 completion=$4
shift 4
version=$("$program" --version | cut -d' ' -f2)
maintainer="The Tenure authors <tenure@maintainers.invalid>"
export SOURCE_DATE_EPOCH=1767225600
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
umask 022

install -D -s "$program" "$root/usr/bin/tenure"
install -D -m 644 "$schema" "$root/usr/share/tenure/scenario.proto"
install -D -m 644 "$completion" "$root/usr/share/bash-completion/completions/tenure"
for scenario in "$@"; do
  install -D -m 644 "$scenario" "$root/usr/share/tenure/scenarios/${scenario#*scenarios/}"
done

mkdir -p "$root/usr/share/man/man1" "$root/usr/share/doc/tenure"
"$(dirname "$0")/make_manual.sh" "$program" | gzip -9n >"$root/usr/share/man/man1/tenure.1.gz"
cat >"$root/usr/share/doc/tenure/copyright" <<COPYRIGHT
Copyright 2026 The Tenure authors

Tenure is under the Apache License, Version 2.0. Its text is in
/usr/share/common-licenses/Apache-2.0.
COPYRIGHT
# Debian's policy demands one.
gzip -9n >"$root/usr/share/doc/tenure/changelog.gz" <<CHANGELOG
tenure ($version) unstable; urgency=medium

  * Tenure $version.

 -- $maintainer  $(date -u -R -d "@$SOURCE_DATE_EPOCH")
CHANGELOG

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
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)
Section: devel
Priority: optional
Depends: $depends
Description: fault-injection simulator for Kubernetes leader election
 Replays incidents, searches for new ones, measures failover and recommends
 lease timings. "tenure exec" runs any program only while it leads.
CONTROL
(cd "$root" && find usr -type f | LC_ALL=C sort | xargs md5sum) >"$root/DEBIAN/md5sums"
dpkg-deb --root-owner-group -Zgzip --build "$root" "$output" >/dev/null
