gpuhost_test(sdk gpuhost::sdk)
# This one adds up 2^28 terms.
set_source_files_properties(sum_test.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
