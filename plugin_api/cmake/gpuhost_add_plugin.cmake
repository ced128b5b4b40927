# gpuhost_add_plugin(NAME SOURCE... [CPU_FALLBACK] [OUTPUT_DIRECTORY DIR])
#
# Adds the target NAME, which builds DIR/NAME.so; DIR defaults to plugins/ in the build folder.
# With CPU_FALLBACK, .cu sources are compiled as C++ when the CUDA language is not enabled.
function(gpuhost_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "CPU_FALLBACK" "OUTPUT_DIRECTORY" "")
  if(NOT arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/plugins")
  endif()
  set(cuda_sources ${arg_UNPARSED_ARGUMENTS})
  list(FILTER cuda_sources INCLUDE REGEX "\\.cu$")
  if(cuda_sources AND NOT CMAKE_CUDA_COMPILER_LOADED)
    if(NOT arg_CPU_FALLBACK)
      message(FATAL_ERROR "${name} has CUDA sources: add CUDA to the languages of project()")
    endif()
    set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-xc++")
  endif()

  add_library(${name} MODULE ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE gpuhost::sdk)
  # Asked for here, as CMake refuses a feature of a language that only another folder has enabled.
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(${name} PRIVATE cxx_std_17)
  endif()
  if(CMAKE_CUDA_COMPILER_LOADED)
    target_compile_features(${name} PRIVATE cuda_std_17)
  endif()
  set_target_properties(${name} PROPERTIES
    PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY "${arg_OUTPUT_DIRECTORY}"
    CUDA_RUNTIME_LIBRARY Static
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    CUDA_VISIBILITY_PRESET hidden)
  # Line tables let --sanitize name a source line, and cost no speed.
  target_compile_options(${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;--extended-lambda>")
  # One export, so that plugins share no symbol; and no undefined one, to fail later.
  target_link_options(${name} PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map" "LINKER:-z,defs")
endfunction()
