gpuhost_test(bundled)
