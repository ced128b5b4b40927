gpuhost_test(report HAS_OPTIONAL gpuhost_report)
target_sources(report_tests PRIVATE browser.cpp)
