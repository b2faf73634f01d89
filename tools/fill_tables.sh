#!/usr/bin/env bash
# fill_tables.sh TENURE PAGE: prints the page, with a fresh table under each <!-- table: NAME -->.
set -euo pipefail

tenure=$1 page=$2

# table HEADINGS CELLS BENCH_ARGUMENT...: a row for each column of `tenure bench`. CELLS is an awk
# expression, in which get("KEY") is a field of the CSV.
table() {
  local headings=$1 cells=$2
  shift 2
  echo "| $headings |"
  echo "|${headings//[^|]/}|" | sed 's/|/|---/g; s/---$//'
  "$tenure" bench --csv "$@" | awk -F, '
    function get(key) { return $column[key] }
    function fixed(key) { return sprintf("%.2f", get(key)) }
    function whole(key) { return sprintf("%.0f", get(key)) }
    function percent(share) { return sprintf("%.1f%%", 100 * share) }
    BEGIN { OFS = " | " }
    NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
    { printf "| "; ORS = " |\n"; print get("scenario"), get("elector"), '"$cells"' }'
}

electors=("--elector=tenure,client-go@0.36,fabric8@7.7.0" --keep_settings)

fresh_table() {
  case $1 in
    verdicts) "$tenure" list verdicts ;;
    failover)
      table 'Fault | Elector | Median | p99 | Worst | Runs with two leaders | Runs with no new term | Requests a minute' \
        'fixed("failover_p50_s"), fixed("failover_p99_s"), fixed("failover_max_s"), get("runs_with_overlap"),
          get("runs_without_successor"), whole("requests_per_minute")' \
        benchmarks/{crash,graceful-stop,partition,dead-connection,api-outage,slow-server} "${electors[@]}"
      ;;
    outage)
      table 'Outage | Elector | On loss | Same process | Recovery, mean | Recovery, worst | Availability | Runs with two leaders | Requests a minute' \
        'get("on_loss"), percent(get("runs_same_process") / get("runs")), fixed("recovery_mean_s"), fixed("recovery_max_s"),
          percent(get("availability_mean")), get("runs_with_overlap"), whole("requests_per_minute")' \
        benchmarks/outage-{refused,black-hole,stalled} --runs=1000
      ;;
    worse)
      table 'Fault | Elector | Terms lost in a run | Availability | Runs with two leaders' \
        'sprintf("%.1f", get("losses") / get("runs")), percent(get("availability_mean")), get("runs_with_overlap")' \
        benchmarks/{stalls,slow-writes} "${electors[@]}" --runs=1000
      ;;
    *) echo "$page: there is no table named $1" >&2 && return 2 ;;
  esac
}

in_old_table=false
while IFS= read -r line; do
  if $in_old_table && [[ $line == '|'* ]]; then continue; fi
  in_old_table=false
  printf '%s\n' "$line"
  if [[ $line =~ ^'<!-- table: '([a-z]+)' -->'$ ]]; then
    fresh_table "${BASH_REMATCH[1]}" </dev/null
    in_old_table=true
  fi
done <"$page"
