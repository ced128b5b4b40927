# Each NAME_fuzz.cpp is a libFuzzer program. To build and run one:
#   CXX=clang++ cmake -B build/fuzz -DGPUHOST_FUZZ=ON -DGPUHOST_CUDA=OFF \
#     -DCMAKE_CXX_FLAGS="-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
#   cmake --build build/fuzz --target scenario_fuzz
#   build/fuzz/tests/fuzz/scenario_fuzz -max_total_time=60 "$(mktemp -d)" scenarios
option(GPUHOST_FUZZ "Build the fuzzers, which need Clang" OFF)
if(NOT GPUHOST_FUZZ)
  return()
endif()

file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source IN LISTS fuzzers)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ..)
  target_link_libraries(${name} PRIVATE gpuhost_scenario gpuhost_report)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
