#!/usr/bin/env bash
# Tests `gpuhost compare` on this machine: runs one suite of 32 cases many times, and compares each
# run with the next in both directions. As they are, no comparison should fail. With a 20.6 µs spin
# put in place of the 20 µs one, each should find it.
#
# Usage: benchmarks/regression-gate.sh [FOLDER]    keeps the results files in FOLDER, if given
#   GPUHOST  the executable (default: build/gpuhost)
#   RUNS     11 by default, which gives 20 comparisons of each kind
#   REPEAT   fresh processes for each case in a run (default: 3)
#   DEVICE   a GPU, or cpu (default: 0)
set -euo pipefail

gpuhost=${GPUHOST:-$(dirname -- "$0")/../build/gpuhost}
runs=${RUNS:-11} repeat=${REPEAT:-3} device=${DEVICE:-0}
if (($#)); then
  folder=$1
  mkdir -p -- "$folder"
else
  folder=$(mktemp -d)
  trap 'rm -rf -- "$folder"' EXIT
fi

spin='stream' sums='"tuned", "cub"'
if [[ $device == cpu ]]; then spin='cpu' sums='"cpu"'; fi
cat >"$folder/gate.toml" <<EOF
title = "A suite for the regression gate"

[[bench]]
name = "spin"
plugin = "spin"
variants = ["$spin"]
[bench.params]
ns = [2_000, 5_000, 20_000, 20_600, 100_000]

[[bench]]
name = "sum"
plugin = "reduction"
variants = [$sums]
[bench.params]
n = ["2^10", "2^14", "2^18", "2^20", "2^22", "2^23", "2^24"]
op = ["sum", "dot"]
EOF

usual="\"id\":\"spin/$spin/ns=20000\"" slowed="\"id\":\"spin/$spin/ns=20600\""
as_it_is() { grep -vF "$slowed" "$folder/run-$1.jsonl"; }
with_slowdown() { grep -vF "$usual" "$folder/run-$1.jsonl" | sed "s|$slowed|$usual|"; }

# Prints the id of each regression between two results files.
regressions() {
  local json status=0
  json=$("$gpuhost" compare "$1" "$2" --format json) || status=$?
  ((status <= 1)) || exit "$status"
  grep -oE '"id":"[^"]*","verdict":"(slower|slower_calls|more_memory|broken|missing)"' <<<"$json" | cut -d, -f1 || true
}

comparisons=0 false_alarms=0 found=0
judge() {
  local alarms planted
  alarms=$(regressions <(as_it_is "$1") <(as_it_is "$2"))
  planted=$(regressions <(as_it_is "$1") <(with_slowdown "$2"))
  comparisons=$((comparisons + 1))
  if [[ -n $alarms ]]; then
    false_alarms=$((false_alarms + 1))
    echo "run $1 against run $2: false alarm for ${alarms//$'\n'/ }"
  fi
  if [[ $planted == *"$usual"* ]]; then
    found=$((found + 1))
  else
    echo "run $1 against run $2: the slowdown was missed"
  fi
}

for ((run = 1; run <= runs; run++)); do
  "$gpuhost" run "$folder/gate.toml" --device "$device" --repeat "$repeat" \
    --out "$folder/run-$run.jsonl" &>"$folder/run-$run.txt" || {
    cat -- "$folder/run-$run.txt" >&2
    exit 2
  }
  if ((run > 1)); then
    judge $((run - 1)) "$run"
    judge "$run" $((run - 1))
  fi
done

cases=$(($(as_it_is 1 | grep -c '^{"kind":"case"') / repeat))
echo "$runs runs of $cases cases with --repeat $repeat, in $SECONDS s"
echo "false alarms:           $false_alarms in $comparisons self-comparisons"
echo "planted 3% slowdown:    found in $found of $comparisons"
((false_alarms == 0 && found == comparisons))
