#!/usr/bin/env bash
# build.sh ENVIRONMENT OUTPUT VERSION TENURE TRAINING POM SOURCE...: builds one Java program.
set -euo pipefail

# shellcheck source=/dev/null
source "$1"
# shellcheck source=tests/libraries/install.sh
source tests/libraries/install.sh
output=$2 version=$3 tenure=$4 training=$5 pom=$6
sources=("${@:7}")

java=("$(realpath "$(command -v java)")" "${short_lived_jvm[@]}")

fill() {
  copy_jars "$pom" "$version"
  javac -Xlint:all,-path -Werror -proc:none -cp "$folder/jars/*" -d "$folder/classes" "${sources[@]}"
  jar --create --file "$folder/jars/main.jar" -C "$folder/classes" .
  # One election shows which classes are worth loading ahead of time.
  write_launcher "$folder/trainee" "${java[@]}" -XX:DumpLoadedClassList="$folder/classes.txt" \
    -cp "$folder/jars/*" Main
  if ! { PATH=$folder:$PATH "$tenure" run "$training" --programs &&
    "${java[@]}" -Xshare:dump -XX:SharedClassListFile="$folder/classes.txt" \
      -XX:SharedArchiveFile="$folder/classes.jsa" -cp "$folder/jars/*"; } >"$folder/log" 2>&1; then
    cat "$folder/log" >&2
    echo "$output will start more slowly, because that trial run failed" >&2
  fi
}

cached_folder "$(basename "$output")" "$training" "$pom" "${sources[@]}" \
  <(echo "$version" && java -version 2>&1)
write_launcher "$output" "${java[@]}" -XX:SharedArchiveFile="$folder/classes.jsa" \
  -cp "$folder/jars/*" Main
