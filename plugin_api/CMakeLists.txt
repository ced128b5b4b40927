add_library(gpuhost_sdk INTERFACE)
add_library(gpuhost::sdk ALIAS gpuhost_sdk)
set_target_properties(gpuhost_sdk PROPERTIES EXPORT_NAME sdk)
target_include_directories(gpuhost_sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
include(cmake/gpuhost_add_plugin.cmake)
