set(CMAKE_CXX_STANDARD 20)
# Each folder is compiled as one unit, which halves the build. So a file's private names must be
# unique in its folder.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# Quicker to compile. The code that gains from more asks for it below.
string(REPLACE -O3 -O1 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# The folders go into the executable and into the Python package's library. Each keeps only the
# functions that it calls.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)

# {fmt}, and the headers that nearly every file includes, are compiled once for all folders.
add_library(gpuhost_base STATIC core/fmt_library.cpp)
target_include_directories(gpuhost_base SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
file(CONFIGURE OUTPUT no_code.cpp CONTENT "")
add_library(gpuhost_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/no_code.cpp)
target_link_libraries(gpuhost_headers PRIVATE gpuhost_base Threads::Threads)
target_precompile_headers(gpuhost_headers PRIVATE
  <algorithm> <chrono> <cmath> <deque> <filesystem> <fmt/core.h> <fstream> <functional> <future> <list>
  <map> <memory> <optional> <ranges> <set> <string> <thread> <unordered_map> <variant> <vector>)

# gpuhost_library(FOLDER DEPENDENCY...): the sources under one folder, as the library gpuhost_FOLDER.
function(gpuhost_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/(cuda|templates)/[^/]+$|/fmt_library.cpp$")
  add_library(gpuhost_${folder} STATIC ${sources})
  target_include_directories(gpuhost_${folder} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(gpuhost_${folder} PUBLIC ${ARGN})
  target_precompile_headers(gpuhost_${folder} REUSE_FROM gpuhost_headers)
endfunction()

# own_option(FOLDER OPTION). GCC can crash on headers that were precompiled with other options.
function(own_option folder option)
  target_compile_options(gpuhost_${folder} PRIVATE ${option})
  set_target_properties(gpuhost_${folder} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endfunction()

gpuhost_library(core gpuhost_base Boost::headers nlohmann_json::nlohmann_json pcre2 utf8proc
                Threads::Threads gpuhost::sdk)
gpuhost_library(results gpuhost_core)
gpuhost_library(analysis gpuhost_results)
gpuhost_library(report gpuhost_analysis)
include(report/html/embed.cmake)
gpuhost_library(tuning gpuhost_core)
own_option(tuning $<$<CONFIG:Release>:-O2>)  # for a search's model
gpuhost_library(plugins gpuhost_tuning ${CMAKE_DL_LIBS})
gpuhost_library(scenario gpuhost_tuning)
target_include_directories(gpuhost_scenario SYSTEM PRIVATE ${TOML_INCLUDE_DIR})

gpuhost_library(device gpuhost_core ${CMAKE_DL_LIBS})
# Fills must round as the GPU's do, and these loops pass over gigabytes.
set_source_files_properties(device/cpu/host_memory.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-ffp-contract=off" SKIP_PRECOMPILE_HEADERS ON)
if(GPUHOST_HAS_CUDA)
  include(device/cuda/kernels.cmake)
else()
  target_sources(gpuhost_device PRIVATE device/cuda/not_built.cpp)
endif()

gpuhost_library(tensors gpuhost_core)
gpuhost_library(protocol gpuhost_results)
gpuhost_library(worker gpuhost_protocol gpuhost_device gpuhost_plugins gpuhost_tensors)
gpuhost_library(runner gpuhost_protocol gpuhost_device gpuhost_plugins gpuhost_scenario gpuhost_analysis)
target_compile_definitions(gpuhost_runner PUBLIC GPUHOST_VERSION="${PROJECT_VERSION}")

if(GPUHOST_SANITIZE)
  foreach(folder device plugins tensors)
    own_option(${folder} -fsanitize=alignment)
  endforeach()
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(gpuhost ${cli_sources})
target_link_libraries(gpuhost PRIVATE gpuhost_runner gpuhost_worker gpuhost_report Boost::program_options)
set_target_properties(gpuhost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# As the libraries are compiled, or their precompiled headers would not serve it.
set_target_properties(gpuhost PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(gpuhost PRIVATE -fPIC)
target_precompile_headers(gpuhost REUSE_FROM gpuhost_headers)
include(cli/embed.cmake)

# The Python package's library.
file(GLOB library_sources CONFIGURE_DEPENDS library/*.cpp)
add_library(libgpuhost MODULE ${library_sources})
target_link_libraries(libgpuhost PRIVATE gpuhost_worker gpuhost_report)
target_precompile_headers(libgpuhost REUSE_FROM gpuhost_headers)
target_link_options(libgpuhost PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
set_target_properties(libgpuhost PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/gpuhost)

# A build folder finds the shipped scenarios and the SDK beside its executable.
foreach(link scenarios=scenarios sdk=plugin_api)
  string(REPLACE "=" ";" link ${link})
  list(GET link 0 name)
  list(GET link 1 folder)
  if(NOT EXISTS ${PROJECT_BINARY_DIR}/${name})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/${name} SYMBOLIC)
  endif()
endforeach()
