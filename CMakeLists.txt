cmake_minimum_required(VERSION 3.22)
project(gpuhost VERSION 2.0.0 LANGUAGES NONE
        DESCRIPTION "Times GPU kernels, and checks every launch that it times")

add_subdirectory(plugin_api)
if(NOT PROJECT_IS_TOP_LEVEL)
  return()  # A project that fetches this one wants the SDK alone.
endif()
enable_language(C CXX)

option(GPUHOST_CUDA "Build for CUDA if nvcc is found" ON)
option(GPUHOST_PORTABLE "Build for every GPU generation, and not just for the GPUs present" ON)
option(GPUHOST_TESTS "Build the tests" ON)
option(GPUHOST_WERROR "Treat warnings as errors" OFF)
option(GPUHOST_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_EXTENSIONS OFF)

include(cmake/cuda.cmake)
include(cmake/warnings.cmake)
include(cmake/sanitizers.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(host)
add_subdirectory(plugins bundled)
add_subdirectory(python)
include(cmake/runtime.cmake)
include(cmake/install.cmake)
include(cmake/package.cmake)
if(GPUHOST_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
