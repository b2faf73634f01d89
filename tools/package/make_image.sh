#!/usr/bin/env bash
# make_image.sh OUTPUT PROGRAM LICENSE [SCENARIO...]
# Writes an OCI image, as a tar file, of the program and the libraries that it loads.
set -euo pipefail

output=$1 program=$2 license=$3
shift 3
name=$(basename "$program")
version=$("$program" --version | cut -d' ' -f2)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root layout=$work/layout
umask 022

install -D -s "$program" "$root/usr/bin/$name"
install -D -m 644 "$license" "$root/usr/share/doc/tenure/LICENSE"
for scenario in "$@"; do
  install -D -m 644 "$scenario" "$root/usr/share/tenure/scenarios/${scenario#*scenarios/}"
done
install -d -m 1777 "$root/tmp"

mapfile -t libraries < <(ldd "$program" | grep -oE '/[^ ]+')
for library in "${libraries[@]}"; do
  install -D "$library" "$root$library"
done
# A static program holds these, so their notices must go with it too.
((${#libraries[@]})) || libraries=(lib{c,stdc++,curl,ssl,nghttp2,z,zstd,brotlidec,absl_base,yaml-cpp,gflags}.a)
{
  for library in "${libraries[@]}"; do echo "*/$(basename "$library")"; done | xargs dpkg-query --search | cut -d: -f1
  printf '%s\n' nlohmann-json3-dev libboost-dev
} | sort -u | while read -r package; do
  install -D -m 644 "/usr/share/doc/$package/copyright" "$root/usr/share/doc/$package/copyright"
done
cp -rL /usr/share/common-licenses "$root/usr/share/"

# The same files give the same digest.
archive() { tar --create --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner "$@"; }
digest() { sha256sum "$1" | cut -d' ' -f1; }

# add_blob FILE MEDIA_TYPE: stores the file, and prints the fields of its descriptor.
add_blob() {
  install -D -m 644 "$1" "$layout/blobs/sha256/$(digest "$1")"
  printf '"mediaType": "application/vnd.oci.image.%s", "digest": "sha256:%s", "size": %s' \
    "$2" "$(digest "$1")" "$(stat -c %s "$1")"
}

cd "$work"
(cd "$root" && archive -- *) >layer.tar
gzip --no-name --keep layer.tar
cat >config.json <<JSON
{
  "architecture": "$(dpkg --print-architecture)",
  "os": "linux",
  "config": {
    "User": "65532:65532",
    "Env": ["PATH=/usr/bin"],
    "Entrypoint": ["/usr/bin/$name"],
    "WorkingDir": "/tmp",
    "Labels": {"org.opencontainers.image.title": "$name", "org.opencontainers.image.version": "$version"}
  },
  "rootfs": {"type": "layers", "diff_ids": ["sha256:$(digest layer.tar)"]}
}
JSON
cat >manifest.json <<JSON
{
  "schemaVersion": 2,
  "mediaType": "application/vnd.oci.image.manifest.v1+json",
  "config": {$(add_blob config.json config.v1+json)},
  "layers": [{$(add_blob layer.tar.gz layer.v1.tar+gzip)}]
}
JSON
cat >"$layout/index.json" <<JSON
{
  "schemaVersion": 2,
  "manifests": [{
    $(add_blob manifest.json manifest.v1+json),
    "annotations": {"org.opencontainers.image.ref.name": "$name:$version"}
  }]
}
JSON
echo '{"imageLayoutVersion": "1.0.0"}' >"$layout/oci-layout"
# What `docker load` reads.
cat >"$layout/manifest.json" <<JSON
[{
  "Config": "blobs/sha256/$(digest config.json)",
  "RepoTags": ["$name:$version"],
  "Layers": ["blobs/sha256/$(digest layer.tar.gz)"]
}]
JSON
cd "$OLDPWD"
(cd "$layout" && archive -- *) >"$output"
