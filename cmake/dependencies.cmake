# Every library is used through its headers or linked statically, so that the executable needs
# none of them and can be copied to a GPU node.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(fmt 9 REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)

# static_library(NAME ARCHIVE): the C library whose header is NAME.h, as the target NAME.
function(static_library name archive)
  find_path(${name}_INCLUDE_DIR ${name}.h REQUIRED)
  find_library(${name}_ARCHIVE ${archive} REQUIRED)
  add_library(${name} STATIC IMPORTED)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_ARCHIVE} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

static_library(pcre2 libpcre2-8.a)
static_library(utf8proc libutf8proc.a)
