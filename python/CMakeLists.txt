# Copies the package beside its library, where the executable finds it. This needs no Python.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} gpuhost/*.py)
set(copies "")
foreach(file IN LISTS files)
  add_custom_command(
    OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${file} DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${file}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${file} VERBATIM)
  list(APPEND copies ${CMAKE_CURRENT_BINARY_DIR}/${file})
endforeach()
add_custom_target(python_package ALL DEPENDS ${copies})
add_dependencies(python_package libgpuhost)
