# find_package(gpuhost) gives the target gpuhost::sdk and the function gpuhost_add_plugin().
if(CMAKE_VERSION VERSION_LESS 3.22)
  set(gpuhost_FOUND FALSE)
  set(gpuhost_NOT_FOUND_MESSAGE "gpuhost needs CMake 3.22 or later; `gpuhost build` needs none")
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/gpuhost-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/gpuhost_add_plugin.cmake")
