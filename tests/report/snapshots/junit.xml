<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Five puzzles from the Fermi years" tests="7" failures="0" errors="0" skipped="0">
  <testsuite name="dot" tests="3" failures="0" errors="0" skipped="0">
    <testcase classname="dot" name="dot/warp_unsynced/n=4/type=f32/op=dot/input=ramp">
      <system-out>as expected, wrong: result[0]: got 14, expected 30 (tolerance 0), on launch 1</system-out>
    </testcase>
    <testcase classname="dot" name="dot/tuned/n=4/type=f32/op=dot/input=ramp" time="0.000001440">
      <system-out>median 1.44 µs
latency_bound: it takes 1.44 µs, and an empty kernel takes 864 ns</system-out>
    </testcase>
    <testcase classname="dot" name="dot/cub/n=4/type=f32/op=dot/input=ramp" time="0.000001600">
      <system-out>median 1.60 µs
latency_bound: it takes 1.60 µs, and an empty kernel takes 864 ns</system-out>
    </testcase>
  </testsuite>
  <testsuite name="gemv" tests="3" failures="0" errors="0" skipped="0">
    <testcase classname="gemv" name="gemv/naive/rows=1900/cols=3500/block=64" time="0.000400496">
      <system-out>median 400 µs
few_blocks: naive has 30 blocks for 132 multiprocessors</system-out>
    </testcase>
    <testcase classname="gemv" name="gemv/cublas/rows=1900/cols=3500/block=64" time="0.000014688">
      <system-out>median 14.7 µs</system-out>
    </testcase>
    <testcase classname="gemv" name="gemv/cpu/rows=1900/cols=3500/block=64" time="0.000391145">
      <system-out>median 391 µs</system-out>
    </testcase>
  </testsuite>
  <testsuite name="gemv_fault" tests="1" failures="0" errors="0" skipped="0">
    <testcase classname="gemv_fault" name="gemv_fault/shared_global_index/rows=1900/cols=3500/block=8">
      <system-out>as expected, crashed: on launch 1: an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS); --sanitize finds the line</system-out>
    </testcase>
  </testsuite>
</testsuites>
