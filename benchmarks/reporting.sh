#!/usr/bin/env bash
# benchmarks/reporting.sh [GPUHOST]: reports 100,000 simulated cases in every format, and opens the
# HTML in Chromium if that is installed. Exits with 1 if any of it takes 10 s.
set -euo pipefail
# shellcheck source=scripts/setup.bash
source "$(dirname -- "$(realpath -- "$0")")/../scripts/setup.bash"
gpuhost=$(realpath -e -- "${1:-$build/gpuhost}")
need time
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cd "$work"

# simulate BENCHES: sweeps of four variants, with 200 samples and a finding for each case.
simulate() {
  awk -v benches="$1" 'BEGIN {
    srand(1)
    for (b = 0; b < benches; ++b) {
      list = list sprintf("%s{\"name\":\"sum%d\",\"baseline\":\"v0\"}", b ? "," : "", b)
    }
    printf ENVIRON["RUN"] "\n", list
    for (b = 0; b < benches; ++b) for (i = 1; i <= 25000 / benches; ++i) for (v = 0; v < 4; ++v) {
      n = i * 4096
      ns = (2000 + n * 4 / 2900) * (1 + v / 4) * (1 + 0.01 * rand())
      printf ENVIRON["CASE"], b, v, n, b, v, n, n * 4, n, ns, ns, ns * 0.998, ns * 1.002
      for (s = 1; s < 200; ++s) printf "%d,", ns * (0.98 + 0.02 * (rand() + rand()))
      printf "%d]}}\n", ns
    }
    print "{\"kind\":\"end\"}"
  }'
}

RUN=$(tr -d '\n' <<'EOF'
{"kind":"run","format":1,"seed":1,"host":"node","devices":[{"id":"0","kind":"cuda",
"name":"Simulated GPU","peak_bytes_per_second":3.35e12,"peak_f32_flops":6.7e13}],"benches":[%s]}
EOF
)
CASE=$(tr -d '\n' <<'EOF'
{"kind":"case","id":"sum%d/v%d/n=%d","bench":"sum%d","plugin":"reduction","variant":"v%d",
"params":{"n":%d},"defaults":{"type":"f32","op":"sum"},"device":"0","cache":"cold","repeat":0,
"as_expected":true,"timer":"trace","status":"ok","message":"","bytes":%d,"flops":%d,
"findings":[{"code":"latency_bound","text":"it takes %d ns","remedy":"Use a larger size."}],
"activity":{"kernels":[{"name":"sum<float>","grid":[528,1,1],"block":[512,1,1],"count":1}]},
"time":{"median_ns":%d,"ci95_ns":[%d,%d],"tick_ns":32,"enqueue_ns":3000,"samples_ns":[
EOF
)
export RUN CASE

browser=(chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync
  --disable-background-networking --disable-component-update --user-data-dir="$work/profile")
if ((EUID == 0)); then browser+=(--no-sandbox); fi

missed=0
# measure LABEL COMMAND...
measure() {
  command time -o usage -f '%e %U %S %M' "${@:2}"
  awk -v label="$1" '{ printf "  %-9s %5.2f s (%.2f s of CPU) %5d MB\n", label, $1, $2 + $3, $4 * 1024 / 1e6
    exit $1 >= 10 }' usage || missed=1
}

for benches in 1 1000; do
  simulate $benches >results.jsonl
  echo "benches: $benches; results: $(($(stat -c %s results.jsonl) / 1000000)) MB"
  for format in text markdown csv json junit gbench html; do
    measure $format "$gpuhost" report results.jsonl --format $format -o report.$format
  done
  echo "  the page has $(($(stat -c %s report.html) / 1000000)) MB"
  if has_program chromium; then
    measure chromium "${browser[@]}" --screenshot=page.png "file://$work/report.html" 2>browser.log
  fi
done
exit $missed
