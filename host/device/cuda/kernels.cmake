# Adds the CUDA side to gpuhost_device. Its kernels are embedded as an image that the driver loads,
# so that the host links no CUDA library.
set(folder ${CMAKE_CURRENT_LIST_DIR})
set(image ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
if(GPUHOST_WERROR)
  set(strict -Werror=all-warnings)
endif()
if(CMAKE_CUDA_HOST_COMPILER)
  set(host_compiler -ccbin=${CMAKE_CUDA_HOST_COMPILER})
endif()
# For the GPUs that the plugins are built for; the PTX serves any other.
set(architectures ${CMAKE_CUDA_ARCHITECTURES})
if(NOT architectures MATCHES "^[0-9]")  # such as "native"
  set(architectures ${GPUHOST_PORTABLE_ARCHITECTURES})
endif()
foreach(architecture IN LISTS architectures)
  if(architecture MATCHES "^([0-9]+)[a-z]?(-real)?$")
    list(APPEND targets -gencode=arch=compute_${CMAKE_MATCH_1},code=sm_${CMAKE_MATCH_1})
  endif()
endforeach()
list(APPEND targets -gencode=arch=compute_75,code=compute_75)
list(REMOVE_DUPLICATES targets)
file(GLOB comparing CONFIGURE_DEPENDS device/comparing/*.hpp)
add_custom_command(
  OUTPUT ${image}
  COMMAND ${CMAKE_CUDA_COMPILER} -fatbin -Xfatbin=-compress-all -std=c++17 ${targets} -fmad=false ${strict}
          ${host_compiler} -I${PROJECT_SOURCE_DIR}/plugin_api/include -I${CMAKE_CURRENT_SOURCE_DIR}
          ${folder}/kernels.cu -o ${image}
  DEPENDS ${folder}/kernels.cu ${folder}/kernels.hpp device/patterns.hpp ${comparing}
          device/memory.hpp device/scan.hpp device/strided.hpp core/element_types.hpp ${PROJECT_SOURCE_DIR}/plugin_api/include/gpuhost/sdk/floats.hpp
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
list(REMOVE_ITEM sources ${folder}/not_built.cpp)
target_sources(gpuhost_device PRIVATE ${sources} ${image})
target_include_directories(gpuhost_device SYSTEM PRIVATE ${GPUHOST_CUDA_INCLUDE_DIRS})
target_compile_definitions(gpuhost_device PRIVATE GPUHOST_TOOLKIT_ROOT="${GPUHOST_CUDA_ROOT}")
set_source_files_properties(${folder}/context.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUHOST_KERNEL_IMAGE="${image}" OBJECT_DEPENDS ${image})
