gpuhost_test(tensors gpuhost_tensors)
