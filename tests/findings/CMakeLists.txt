# The plugin with which tests/gpu provokes findings.
if(GPUHOST_HAS_CUDA)
  gpuhost_add_plugin(symptoms symptoms.cu OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
