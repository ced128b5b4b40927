cmake_minimum_required(VERSION 3.22)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "")
endif()
@ARCHITECTURES@project(@NAME@ LANGUAGES @LANGUAGES@)

find_package(gpuhost 2 REQUIRED)
gpuhost_add_plugin(@NAME@ @SOURCE@)
