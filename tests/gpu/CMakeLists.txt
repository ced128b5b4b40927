gpuhost_test(gpu trust_either_device)
