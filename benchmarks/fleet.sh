#!/usr/bin/env bash
# benchmarks/fleet.sh [GPUHOST]: merges and reports 1,000 simulated GPUs of 100 cases each, of which
# one is slow. Exits with 1 unless that takes under 10 s and 1 GB, and names that GPU and no other.
set -euo pipefail
# shellcheck source=scripts/setup.bash
source "$(dirname -- "$(realpath -- "$0")")/../scripts/setup.bash"
gpuhost=$(realpath -e -- "${1:-$build/gpuhost}")
need time jq
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cd "$work"
slow=GPU-00000617

# A file for each GPU, eight to a node. Healthy cards differ by 0.4% and their cases by 0.5% more
# (standard deviations); the slow one takes 8% longer, at a lower clock. Most cases stop at the
# default 200 launches, and one in ten needs 2,000.
simulate() {
  awk -v slow="$slow" '
    function normal() { return sqrt(-2 * log(1 - rand())) * cos(6.283185 * rand()) }
    BEGIN {
      srand(1)
      for (gpu = 0; gpu < 1000; ++gpu) {
        file = sprintf("gpu-%03d.jsonl", gpu)
        host = sprintf("node%03d", gpu / 8)
        uuid = sprintf("GPU-%08d", gpu)
        pace = (1 + 0.004 * normal()) * (uuid == slow ? 1.08 : 1)
        mhz = uuid == slow ? 1830 : 1980
        printf ENVIRON["RUN"] "\n", host, gpu % 8, uuid >file
        for (i = 1; i <= 100; ++i) {
          n = i * 1048576
          ns = (2000 + n * 4 / 2900) * pace * (1 + 0.005 * normal())
          samples = i % 10 ? 200 : 2000
          printf ENVIRON["CASE"], n, n, gpu % 8, samples, n * 4, mhz, mhz,
            ns, ns * 0.998, ns * 1.002 >file
          for (s = 1; s < samples; ++s) printf "%d,", ns * (0.99 + 0.02 * rand()) >file
          printf "%d]},\"findings\":[]}\n", ns >file
        }
        print "{\"kind\":\"end\"}" >file
        close(file)
      }
    }'
}

RUN=$(tr -d '\n' <<'EOF'
{"kind":"run","format":1,"seed":1,"host":"%s","plan":"fleet","planned_cases":100,
"devices":[{"id":"%d","kind":"cuda","name":"Simulated GPU","uuid":"%s","sm_mhz":1980,
"peak_bytes_per_second":3.35e12}],"benches":[{"name":"sum","plugin":"reduction"}]}
EOF
)
CASE=$(tr -d '\n' <<'EOF'
{"kind":"case","id":"sum/tuned/n=%d","bench":"sum","plugin":"reduction","variant":"tuned",
"params":{"n":%d},"defaults":{"type":"f32","op":"sum","input":"random"},"device":"%d",
"cache":"cold","repeat":0,"as_expected":true,"timer":"trace","status":"ok","message":"",
"launches":%d,"bytes":%d,"activity":{"kernels":[{"name":"sum_tuned<float>","grid":[528,1,1],
"block":[512,1,1],"registers":32,"count":1}],"operations":1},
"conditions":{"sm_mhz_before":%d,"sm_mhz_after":%d,"memory_mhz":2619,"temperature_c":55,
"pcie_generation":5,"pcie_width":16},"time":{"median_ns":%d,"ci95_ns":[%d,%d],"tick_ns":32,
"samples_ns":[
EOF
)
export RUN CASE
simulate

command time -o usage -f 'merge %e %M %U %S' "$gpuhost" merge --strict gpu-*.jsonl -o fleet.jsonl
command time -a -o usage -f 'report %e %M %U %S' "$gpuhost" report fleet.jsonl >report.txt
echo "merged file: $(($(stat -c %s fleet.jsonl) / 1000000)) MB"
missed=0
awk '{ printf "%-6s %6.2f s (%.2f s of CPU) %5d MB\n", $1, $2, $4 + $5, $3 * 1024 / 1e6 }
  { total += $2; over += $3 * 1024 >= 1e9 }
  END { printf "total  %6.2f s\n", total; exit total >= 10 || over }' usage || missed=1

named=$("$gpuhost" report fleet.jsonl --format json | jq -r '.fleets[].outliers[].uuid')
echo "outliers: ${named:-none} (planted: $slow)"
[[ $named == "$slow" ]] || missed=1
exit $missed
