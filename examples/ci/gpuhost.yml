# Fails a pull request that makes a kernel wrong or slower, or makes it use more memory.
# Copy it to .github/workflows/, and set the variables under `env`.
#
# It needs a runner of your own with the label "gpu", where gpuhost is installed beside your
# libraries (and nvcc, for .cu plugins). Give each GPU one runner, so that jobs do not share it.
# Plugins are code: do not let strangers' pull requests run here.
name: gpuhost
on: pull_request
permissions:
  contents: read

env:
  SCENARIO: "kernels/kernels.toml" # its plugins may be .py, .kernel.toml, .cu or .cpp files
  PACKAGES: "." # the folder that holds your Python packages, such as src
  BUILD: "" # a command for each commit, such as: gpuhost build kernels/gemm.cu -- -lcublas
  DEVICE: "0" # the runner's GPU
  THRESHOLDS: "--threshold 2% --call-threshold 50% --memory-threshold 5%"

jobs:
  gate:
    runs-on: [self-hosted, gpu]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: old
      - uses: actions/checkout@v4
        with:
          path: new

      - name: Measure and compare
        run: |
          rm -f old.jsonl new.jsonl report.html comparison.md
          measure() (
            cd "$1" || exit 2
            # First, so that a copy that is installed on the runner does not stand in for both.
            export PYTHONPATH="$PWD/$PACKAGES${PYTHONPATH:+:$PYTHONPATH}"
            bash -ec "$BUILD" || exit 2
            # With --device, a missing GPU is an error and not a run of skipped cases.
            gpuhost run "$SCENARIO" --device "$DEVICE" --repeat 3 --out "../$1.jsonl"
          )
          # Exit 1 is a case that was not as expected. In the base, that is no fault of this change.
          status=0
          measure new || status=$?
          [ "$status" -le 1 ] || exit "$status"
          gpuhost report new.jsonl -o report.html
          if measure old || [ $? -eq 1 ]; then
            read -ra thresholds <<<"$THRESHOLDS"
            gpuhost compare old.jsonl new.jsonl "${thresholds[@]}" -o comparison.md || status=$?
          else
            # This change adds the scenario, or mends it.
            echo "::warning::The base commit could not be measured, so nothing was compared."
            gpuhost report new.jsonl -o comparison.md
          fi
          cat comparison.md >>"$GITHUB_STEP_SUMMARY"
          exit "$status"

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gpuhost
          path: |
            old.jsonl
            new.jsonl
            report.html
