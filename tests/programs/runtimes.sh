# shellcheck shell=bash
# Scenarios for three candidates in each language, shared by a test and a benchmark.

RUNTIMES=(go java python node exec library)

# write_fleets FOLDER: writes FOLDER/RUNTIME.txtpb for each, with no faults.
write_fleets() {
  local folder=$1 runtime program electors="$PWD/tests/programs/electors"
  javac -Xlint:all -Werror -d "$folder" "$electors/Elector.java"
  for runtime in "${RUNTIMES[@]}"; do
    # shellcheck disable=SC2016 # Tenure expands these.
    case $runtime in
      go) program='command: ["kube-scheduler", "--kubeconfig=$(KUBECONFIG)", "--secure-port=0"] acts_from: "(?i)successfully acquired"' ;;
      java) program='command: ["java", "-cp", "$(SCENARIO_DIR)", "Elector"] acts_from: "^leading"' ;;
      python) program="command: ['/usr/bin/python3', '$electors/elector.py'] acts_from: '^leading'" ;;
      node) program="command: ['node', '$electors/elector.js'] acts_from: '^leading'" ;;
      exec) program='' ;;
      library) program="command: ['$PWD/lib/example/example', 'default/election'] acts_from: '^working' acts_until: '^stopped'" ;;
    esac
    cat >"$folder/$runtime.txtpb" <<SCENARIO
name: "$runtime"
duration: "240s"
network { latency: "5ms" }
defaults { restart {} program { $program } }
candidate { name: "a" }
candidate { name: "b" }
candidate { name: "c" }
SCENARIO
  done
}
