# Compiles the HTML report's style and scripts into gpuhost_report, as page_files.hpp declares them.
set(page_style_files ${CMAKE_CURRENT_LIST_DIR}/page/page.css)
set(page_script_files data.js position.js address.js elements.js plot.js points.js sweep.js bars.js
                      roofline.js tables.js failures.js search.js filter.js sidebar.js page.js)
list(TRANSFORM page_script_files PREPEND ${CMAKE_CURRENT_LIST_DIR}/page/)

set(page_source "#include \"report/html/page_files.hpp\"\n")
foreach(part page_style page_script)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${${part}_files})
  string(APPEND page_source "const std::string_view gpuhost::report::${part} =")
  foreach(path IN LISTS ${part}_files)
    file(READ ${path} text)
    string(APPEND page_source " R\"page(${text})page\"")
  endforeach()
  string(APPEND page_source ";\n")
endforeach()
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/embedded/page_files.cpp CONTENT "@page_source@" @ONLY)
target_sources(gpuhost_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded/page_files.cpp)
