# Each NAME_fuzz.cpp is a libFuzzer program. To build and run one:
#   CXX=clang++ cmake -B build/fuzz -DGPUHOST_FUZZ=ON -DGPUHOST_CUDA=OFF \
#     -DCMAKE_CXX_FLAGS="-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
#   cmake --build build/fuzz --target scenario_fuzz
#   build/fuzz/tests/fuzz/scenario_fuzz -max_total_time=60 "$(mktemp -d)" scenarios
# In any other build they are tests, which replay their seeds.
option(GPUHOST_FUZZ "Link the fuzzers with libFuzzer, which needs Clang" OFF)

# add_fuzzer(NAME LIBRARY SEED_PATTERN...)
function(add_fuzzer name library)
  add_executable(${name} ${name}.cpp)
  target_include_directories(${name} PRIVATE ..)
  target_link_libraries(${name} PRIVATE ${library})
  if(GPUHOST_FUZZ)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name} PRIVATE replay.cpp)
    target_compile_options(${name} PRIVATE -O0)
  endif()
  file(GLOB seeds CONFIGURE_DEPENDS ${ARGN})
  add_test(NAME ${name} COMMAND ${name} ${seeds})
endfunction()

add_fuzzer(results_fuzz gpuhost_report ../data/*.jsonl ../report/snapshots/*.jsonl)
add_fuzzer(scenario_fuzz gpuhost_scenario ${PROJECT_SOURCE_DIR}/scenarios/*.toml)
add_fuzzer(quantity_fuzz gpuhost_scenario ${PROJECT_SOURCE_DIR}/scenarios/fermi.toml)
add_fuzzer(expression_fuzz gpuhost_tuning expressions.txt)
