gpuhost_test(tuning HAS_OPTIONAL gpuhost_tuning)
target_include_directories(tuning_tests PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
add_dependencies(tuning_tests gpuhost kernel_loader fixture_tuned)
