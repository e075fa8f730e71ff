find_package(nlohmann_json 3.9 REQUIRED)
find_package(PNG 1.6 REQUIRED)
find_path(STB_INCLUDE_DIR stb_easy_font.h PATH_SUFFIXES stb REQUIRED)

# The HTML report's markup, style and scripts become one string in page_template.hpp.
function(read_page_part variable name)
  file(READ page/${name} content)
  set(${variable} "${content}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
endfunction()
read_page_part(markup report.html)
read_page_part(style report.css)
read_page_part(timeline_script timeline.js)
read_page_part(report_script report.js)
string(CONFIGURE "${markup}" page @ONLY)
configure_file(page/page_template.hpp.in page_template.hpp @ONLY)

uvflow_library(uvflow_report
  SOURCES
    describe.cpp html_report.cpp json_report.cpp merge.cpp preview.cpp printable.cpp
    timing_table.cpp trace.cpp units.cpp
    preview/canvas.cpp preview/image_cube.cpp preview/palette.cpp preview/panel.cpp
    preview/sky_marks.cpp preview/stretch.cpp preview/thumbnail.cpp
  PUBLIC uvflow_pipeline
  PRIVATE uvflow_fits nlohmann_json::nlohmann_json PNG::PNG)
target_include_directories(uvflow_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(uvflow_report SYSTEM PRIVATE ${STB_INCLUDE_DIR})
