# Adds the CUDA side to gpuhost_device. Its kernels are embedded as an image that the driver loads,
# so that the host links no CUDA library.
find_package(CUDAToolkit REQUIRED)
find_path(CUPTI_INCLUDE_DIR cupti_activity.h
          HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include REQUIRED)

set(folder ${CMAKE_CURRENT_LIST_DIR})
set(image ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
if(GPUHOST_WERROR)
  set(strict -Werror=all-warnings)
endif()
if(CMAKE_CUDA_HOST_COMPILER)
  set(host_compiler -ccbin=${CMAKE_CUDA_HOST_COMPILER})
endif()
add_custom_command(
  OUTPUT ${image}
  COMMAND ${CMAKE_CUDA_COMPILER} -fatbin -std=c++17 -arch=all-major -Wno-deprecated-gpu-targets
          -fmad=false ${strict} ${host_compiler} -I${PROJECT_SOURCE_DIR}/plugin_api/include
          ${folder}/kernels.cu -o ${image}
  DEPENDS ${folder}/kernels.cu ${folder}/kernels.hpp ${folder}/../patterns.hpp
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
list(REMOVE_ITEM sources ${folder}/not_built.cpp)
target_sources(gpuhost_device PRIVATE ${sources} ${image})
target_include_directories(gpuhost_device SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})
get_filename_component(toolkit_root ${CUDAToolkit_BIN_DIR} DIRECTORY)
set_source_files_properties(${folder}/cupti.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUHOST_TOOLKIT_ROOT="${toolkit_root}")
set_source_files_properties(${folder}/context.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUHOST_KERNEL_IMAGE="${image}" OBJECT_DEPENDS ${image})
