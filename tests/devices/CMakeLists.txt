gpuhost_test(devices HAS_OPTIONAL gpuhost_device)
if(NOT GPUHOST_HAS_CUDA)
  return()
endif()
target_compile_definitions(devices_tests PRIVATE HOST_HAS_CUDA)

# add_driver(NAME SOURCE...): the driver, NVML and CUPTI in one library, in the folder NAME.
function(add_driver name)
  add_library(${name}_driver SHARED ${ARGN})
  target_include_directories(${name}_driver SYSTEM PUBLIC ${GPUHOST_CUDA_INCLUDE_DIRS})
  set_target_properties(${name}_driver PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(TARGET ${name}_driver POST_BUILD
                     WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}
                     COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 libnvidia-ml.so.1)
  add_dependencies(devices_tests ${name}_driver)
endfunction()

add_driver(mock mock_nvidia.c)
add_driver(simulated mock_nvidia.c simulated_gpu.cpp)
target_include_directories(simulated_driver PRIVATE ${PROJECT_SOURCE_DIR}/host)
target_link_libraries(simulated_driver PRIVATE gpuhost::sdk)

set(here OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
gpuhost_add_plugin(pretend_gpu ../fixtures/plain.c ${here})
target_compile_definitions(pretend_gpu PRIVATE PRETEND_GPU)
gpuhost_add_plugin(simulated simulated_plugin.cpp ${here})
target_link_libraries(simulated PRIVATE simulated_driver)
add_dependencies(devices_tests gpuhost pretend_gpu simulated)
