set(CMAKE_CXX_STANDARD 20)
find_package(doctest REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC doctest::doctest nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# Optimizing the assertion macros takes far longer than running them.
target_compile_options(test_support PUBLIC -O0)
# doctest's implementation must be asked for before its header is read.
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
target_precompile_headers(test_support PRIVATE
  <algorithm> <doctest/doctest.h> <filesystem> <fstream> <functional> <map> <nlohmann/json.hpp>
  <random> <set> <sstream> <thread>)
set_source_files_properties(support/places.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUHOST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# gpuhost_test(NAME [HAS_OPTIONAL] LIBRARY...): the calling folder's *_test.cpp, as the program
# tests/NAME_tests. With HAS_OPTIONAL, those that need what a machine may lack are NAME_optional.
function(gpuhost_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg HAS_OPTIONAL "" "")
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE test_support ${arg_UNPARSED_ARGUMENTS})
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_precompile_headers(${name}_tests REUSE_FROM test_support)
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  if(arg_HAS_OPTIONAL)
    add_test(NAME ${name} COMMAND ${name}_tests --test-suite-exclude=optional)
    add_test(NAME ${name}_optional COMMAND ${name}_tests --test-suite=optional)
    set_tests_properties(${name}_optional PROPERTIES
      SKIP_REGULAR_EXPRESSION "SUCCESS!\nskipped: " TIMEOUT 900)
  else()
    add_test(NAME ${name} COMMAND ${name}_tests)
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
