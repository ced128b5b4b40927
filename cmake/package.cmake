# `cpack` in the build folder makes a .tar.gz and a .deb of the installed tree.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME gpuhost-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The gpuhost project")
set(CPACK_PACKAGE_VENDOR "${CPACK_PACKAGE_CONTACT}")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})

if(GPUHOST_HAS_CUDA AND NOT CMAKE_CUDA_ARCHITECTURES STREQUAL GPUHOST_PORTABLE_ARCHITECTURES)
  set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/packaging/not_portable.cmake)
  file(WRITE ${CPACK_PROJECT_CONFIG_FILE} "message(NOTICE [[This package holds code for \
${CMAKE_CUDA_ARCHITECTURES} alone. `cmake --preset default` builds for every GPU generation.]])")
endif()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++, bash-completion")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs benchmark plugins from TOML scenarios, on NVIDIA GPUs \
and on the CPU,\nand gives a time only to a kernel whose result was right.")
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(FILE_PROGRAM file)
if(DPKG_SHLIBDEPS AND FILE_PROGRAM)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6, libgcc-s1")
endif()

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/(build[^/]*|dist|gpuhost-results)/")
include(CPack)
