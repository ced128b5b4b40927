# Each folder NAME that holds NAME.cu is a plugin.
file(GLOB sources CONFIGURE_DEPENDS */*.cu)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  gpuhost_add_plugin(${name} ${source} CPU_FALLBACK)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  target_compile_definitions(${name} PRIVATE GPUHOST_TOOLKIT_ROOT="${GPUHOST_CUDA_ROOT}")
  set_property(GLOBAL APPEND PROPERTY GPUHOST_BUNDLED_PLUGINS ${name})
endforeach()

add_subdirectory(kernel)
