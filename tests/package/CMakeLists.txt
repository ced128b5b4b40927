gpuhost_test(package HAS_OPTIONAL gpuhost_core)
target_sources(package_tests PRIVATE ${PROJECT_SOURCE_DIR}/host/cli/architectures.cpp)
add_dependencies(package_tests host_and_plugins manual)
target_compile_definitions(package_tests PRIVATE
  CMAKE_PROGRAM="${CMAKE_COMMAND}" CPACK_PROGRAM="${CMAKE_CPACK_COMMAND}"
  NVCC_PROGRAM="$<$<BOOL:${GPUHOST_HAS_CUDA}>:${CMAKE_CUDA_COMPILER}>")

# The examples, built as a user's plugins are.
set(CMAKE_CXX_STANDARD 17)
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*/*.c)
if(GPUHOST_HAS_CUDA)
  file(GLOB cuda_examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*/*.cu)
  list(FILTER cuda_examples EXCLUDE REGEX "/kernels\\.cu$")  # those of kernel files
  list(APPEND examples ${cuda_examples})
endif()
foreach(source IN LISTS examples)
  get_filename_component(name ${source} NAME_WE)
  gpuhost_add_plugin(example_${name} ${source} OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/examples)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(package_tests example_${name})
endforeach()
if(GPUHOST_HAS_CUDA)
  target_link_libraries(example_matmul PRIVATE CUDA::cublas)
endif()
