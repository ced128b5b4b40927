set(CMAKE_CXX_STANDARD 20)

# gpuhost_library(FOLDER DEPENDENCY...): the sources of one folder, as the library gpuhost_FOLDER.
function(gpuhost_library folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(gpuhost_${folder} STATIC ${sources})
  target_include_directories(gpuhost_${folder} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(gpuhost_${folder} PUBLIC ${ARGN})
endfunction()

gpuhost_library(text)
target_include_directories(gpuhost_text SYSTEM PUBLIC ${FMT_INCLUDE_DIR})

gpuhost_library(results gpuhost_text nlohmann_json::nlohmann_json Boost::headers)
gpuhost_library(report gpuhost_results)
gpuhost_library(plugins gpuhost_results gpuhost::sdk ${CMAKE_DL_LIBS})
gpuhost_library(scenario gpuhost_results gpuhost::sdk)
target_include_directories(gpuhost_scenario SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
