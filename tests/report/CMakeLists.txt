gpuhost_test(report gpuhost_report)
