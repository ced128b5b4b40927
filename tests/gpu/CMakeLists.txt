gpuhost_test(gpu)
