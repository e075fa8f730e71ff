include(GNUInstallDirs)

# casacore's pkg-config file would link all fifteen of its libraries.
find_path(CASACORE_INCLUDE_DIR casacore/tables/Tables/Table.h)
find_library(CASACORE_TABLES_LIBRARY casa_tables)
find_library(CASACORE_CASA_LIBRARY casa_casa)
if(CASACORE_INCLUDE_DIR AND CASACORE_TABLES_LIBRARY AND CASACORE_CASA_LIBRARY)
  set(casacore_found ON)
else()
  set(casacore_found OFF)
endif()
option(UVFLOW_CASACORE "Read MeasurementSets (default: when casacore is found)" ${casacore_found})

uvflow_library(uvflow_ms
  SOURCES fields.cpp main_rows.cpp measurement_set.cpp subtables.cpp
  PUBLIC uvflow_uvfits
  PRIVATE uvflow_packed_rows ${CMAKE_DL_LIBS})

if(NOT UVFLOW_CASACORE)
  target_sources(uvflow_ms PRIVATE absent_module.cpp)
  return()
elseif(NOT casacore_found)
  message(FATAL_ERROR "casacore was not found: install casacore-dev, or turn off UVFLOW_CASACORE")
endif()

add_library(uvflow_casacore_tables INTERFACE)
target_include_directories(uvflow_casacore_tables SYSTEM INTERFACE ${CASACORE_INCLUDE_DIR})
target_link_libraries(uvflow_casacore_tables
  INTERFACE ${CASACORE_TABLES_LIBRARY} ${CASACORE_CASA_LIBRARY})

# Built beside the programs, and installed in a folder of its own.
set(module uvflow-casacore-${PROJECT_VERSION})
add_library(uvflow_casacore MODULE casacore_table.cpp)
target_link_libraries(uvflow_casacore PRIVATE uvflow_options uvflow_casacore_tables fmt::fmt)
# The headers of casacore 3.5 do not compile as C++20.
set_property(SOURCE casacore_table.cpp PROPERTY COMPILE_OPTIONS -std=c++17)
set_target_properties(uvflow_casacore PROPERTIES
  PREFIX "" OUTPUT_NAME ${module} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
if(UVFLOW_INSTALL AND NOT SKBUILD)
  install(TARGETS uvflow_casacore LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/uvflow)
endif()
file(RELATIVE_PATH bin_to_modules ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/uvflow)

add_dependencies(uvflow_ms uvflow_casacore)
target_sources(uvflow_ms PRIVATE module_loader.cpp)
set_property(SOURCE module_loader.cpp PROPERTY COMPILE_DEFINITIONS
  UVFLOW_CASACORE_MODULE="${module}${CMAKE_SHARED_MODULE_SUFFIX}"
  UVFLOW_BIN_TO_MODULES="${bin_to_modules}")
