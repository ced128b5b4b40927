# An interpreter cannot load a library that is built with AddressSanitizer.
if(GPUHOST_SANITIZE)
  return()
endif()
add_test(NAME python COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR})
set_tests_properties(python PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1500)
