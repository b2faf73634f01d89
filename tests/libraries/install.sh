# shellcheck shell=bash
# What the builds of the Java, Python and Node programs share. Such a program is a folder in
# $TENURE_CACHE, which cannot be moved, and a script that starts it.

# cached_folder NAME INPUT...: sets `folder`, and has the caller's `fill` make it if it is new.
cached_folder() {
  local name=$1 key
  shift
  key=$(cat "$0" "$@" | sha256sum)
  folder=$TENURE_CACHE/libraries/$name-${key:0:16}
  mkdir -p "$TENURE_CACHE/libraries"
  exec 9>"$folder.lock"
  flock 9
  [[ -e "$folder/.complete" ]] && return
  rm -rf "$folder"
  mkdir "$folder"
  fill
  touch "$folder/.complete"
}

# write_launcher FILE COMMAND...: the script adds its own arguments to the command.
write_launcher() {
  local file=$1
  shift
  printf '#!/bin/bash\nexec %s "$@"\n' "${*@Q}" >"$file"
  chmod +x "$file"
}

# copy_jars POM VERSION: puts the jars that POM names in $folder/jars.
copy_jars() {
  mvn --quiet --batch-mode --file "$1" -Dlibrary.version="$2" -DincludeScope=runtime \
    -DoutputDirectory="$folder/jars" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies
}

# A run is short, and each of its processes is a new JVM, so start-up is nearly all of its cost.
# shellcheck disable=SC2034 # The scripts that source this use it.
short_lived_jvm=(-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xms64m -Xmx256m
  -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -XX:-PrintWarnings
  -Djavax.net.ssl.trustStore=NONE)
