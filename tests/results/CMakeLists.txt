gpuhost_test(results gpuhost_results)
