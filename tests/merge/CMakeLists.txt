gpuhost_test(merge gpuhost_results)
