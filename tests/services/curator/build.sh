#!/usr/bin/env bash
# build.sh ENVIRONMENT OUTPUT VERSION CLASS POM SOURCE: a program that runs CLASS, with that
# version of Curator and with ZooKeeper.
set -euo pipefail

# shellcheck source=/dev/null
source "$1"
# shellcheck source=tests/libraries/install.sh
source tests/libraries/install.sh
output=$2 version=$3 class=$4 pom=$5 main=$6

fill() {
  copy_jars "$pom" "$version"
  javac -Xlint:all,-path,-classfile -Werror -proc:none -cp "$folder/jars/*" -d "$folder/classes" "$main"
}

cached_folder "curator-$version" "$pom" "$main" <(java -version 2>&1)
# There is no DNS in virtual time, and no JMX or web page is wanted.
write_launcher "$output" "$(realpath "$(command -v java)")" "${short_lived_jvm[@]}" \
  -Djdk.net.hosts.file=/dev/null -Dzookeeper.admin.enableServer=false -Dzookeeper.jmx.log4j.disable=true \
  -cp "$folder/jars/*:$folder/classes" "$class"
