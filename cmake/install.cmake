# The installed tree. Its paths are fixed, since the executable finds the rest relative to itself.
get_property(bundled_plugins GLOBAL PROPERTY GPUHOST_BUNDLED_PLUGINS)
add_custom_target(host)
add_dependencies(host gpuhost python_package kernel_loader)
add_custom_target(bundled_plugins DEPENDS ${bundled_plugins})
add_custom_target(host_and_plugins)
add_dependencies(host_and_plugins host bundled_plugins)

# Whatever the umask: the plugin search passes over a folder that others can write to.
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

install(TARGETS gpuhost DESTINATION bin)
install(TARGETS ${bundled_plugins} DESTINATION lib/gpuhost/plugins)
# In a wheel, the whole tree lies inside the Python package.
set(python_package lib/gpuhost/python/gpuhost)
if(SKBUILD)
  set(python_package .)
endif()
install(TARGETS libgpuhost DESTINATION ${python_package})
install(DIRECTORY python/gpuhost/ DESTINATION ${python_package} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY scenarios DESTINATION share/gpuhost)
install(DIRECTORY plugin_api/include/ DESTINATION include)
install(DIRECTORY docs examples DESTINATION share/doc/gpuhost PATTERN __pycache__ EXCLUDE)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/gpuhost)

include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/packaging)
foreach(template gpuhost.1.in completion.bash)
  string(REGEX REPLACE "\\.in$" "" name ${template})
  add_custom_command(
    OUTPUT ${generated}/${name}
    COMMAND gpuhost __manual ${PROJECT_SOURCE_DIR}/packaging/${template} ${generated}/${name}
    DEPENDS gpuhost packaging/${template} VERBATIM)
endforeach()
add_custom_target(manual ALL DEPENDS ${generated}/gpuhost.1 ${generated}/completion.bash)
add_dependencies(host_and_plugins manual)
configure_file(packaging/gpuhost.pc.in ${generated}/gpuhost.pc @ONLY)
# A plugin that was written for one release builds with every later one.
write_basic_package_version_file(${generated}/gpuhost-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${generated}/gpuhost.1 DESTINATION share/man/man1)
install(FILES ${generated}/completion.bash DESTINATION share/bash-completion/completions RENAME gpuhost)
install(FILES ${generated}/gpuhost.pc DESTINATION lib/pkgconfig)
install(FILES
  packaging/gpuhost-config.cmake ${generated}/gpuhost-config-version.cmake
  plugin_api/cmake/gpuhost_add_plugin.cmake plugin_api/cmake/exports.map
  DESTINATION lib/cmake/gpuhost)
install(TARGETS gpuhost_sdk EXPORT gpuhost-targets)
install(EXPORT gpuhost-targets NAMESPACE gpuhost:: DESTINATION lib/cmake/gpuhost)
