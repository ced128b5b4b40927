# The library that serves kernel files. It reads them with the host's own readers.
add_library(kernel_loader MODULE descriptor.cpp fields.cpp includes.cpp read_arguments.cpp
                                 read_kernel_file.cpp read_stages.cpp signature.cpp tokens.cpp
                                 vocabulary.cpp)
target_link_libraries(kernel_loader PRIVATE gpuhost_scenario ${CMAKE_DL_LIBS})
target_include_directories(kernel_loader PRIVATE ..)
target_link_options(kernel_loader PRIVATE LINKER:--gc-sections LINKER:-z,defs
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(kernel_loader PROPERTIES
  PREFIX "" OUTPUT_NAME kernel.loader LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins
  CXX_STANDARD 20 CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(kernel_loader PRIVATE $<$<CONFIG:Release>:-O1> -ffunction-sections -fdata-sections)
target_precompile_headers(kernel_loader REUSE_FROM gpuhost_headers)
set_property(GLOBAL APPEND PROPERTY GPUHOST_BUNDLED_PLUGINS kernel_loader)

if(GPUHOST_HAS_CUDA)
  find_path(nvrtc_folder nvrtc.h NO_CACHE HINTS ${GPUHOST_CUDA_INCLUDE_DIRS})
endif()
if(nvrtc_folder)
  target_sources(kernel_loader PRIVATE binary_cache.cpp configured_kernel.cpp experiment.cpp
                 host_code.cpp module.cpp nvrtc.cpp prelude.cpp program.cpp system_headers.cpp
                 tiling.cpp values.cpp)
  target_include_directories(kernel_loader SYSTEM PRIVATE ${GPUHOST_CUDA_INCLUDE_DIRS} ${nvrtc_folder})
  target_compile_definitions(kernel_loader PRIVATE GPUHOST_WITH_NVRTC
                             GPUHOST_TOOLKIT_ROOT="${GPUHOST_CUDA_ROOT}")
elseif(GPUHOST_HAS_CUDA)
  message(NOTICE "The toolkit has no nvrtc.h (on conda-forge it is in cuda-nvrtc-dev): "
                 "the variants of kernel files will be skipped as not built")
endif()
