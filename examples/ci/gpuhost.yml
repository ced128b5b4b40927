# A regression gate for GitHub Actions. Copy it to .github/workflows/, and set the two variables.
#
# It needs a runner of your own with a GPU, nvcc and gpuhost. Both commits are measured in one job,
# so on one card. Plugins are code: do not let strangers' pull requests run here.
name: gpuhost
on: pull_request
permissions:
  contents: read
concurrency: gpuhost # one job at a time on the GPU

env:
  SOURCES: kernels/*.cu
  SCENARIO: kernels/kernels.toml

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

      - name: Measure both commits
        run: |
          rm -f old.jsonl new.jsonl report.html comparison.md
          for side in old new; do
            (
              cd "$side"
              for source in $SOURCES; do gpuhost build "$source"; done
              # Exit 1 is a case that was not as expected, which compare judges. With --device, a
              # missing GPU is an error and not a run of skipped cases.
              gpuhost run "$SCENARIO" --device 0 --repeat 3 --out "../$side.jsonl" || [ $? -eq 1 ]
            )
          done

      - name: Compare
        run: |
          gpuhost report new.jsonl -o report.html
          status=0
          gpuhost compare old.jsonl new.jsonl --threshold 2% -o comparison.md || status=$?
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
