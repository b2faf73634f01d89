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
