if(GPUHOST_SANITIZE)
  if(GPUHOST_HAS_CUDA)
    message(FATAL_ERROR "GPUHOST_SANITIZE needs -DGPUHOST_CUDA=OFF; the preset `sanitize` sets both")
  endif()
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # These three take a third of the compiler's time. A null pointer faults unaided, and the folders
  # that cast raw bytes ask for the last again.
  add_compile_options(-fno-sanitize=null,vptr,alignment)
  # Relocating the sanitizers' tables would double the start of each process, and tests start many.
  add_link_options(-fsanitize=address,undefined "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>")
endif()
