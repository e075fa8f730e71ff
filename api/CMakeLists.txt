include(${PROJECT_SOURCE_DIR}/cmake/public_headers.cmake)

add_library(uvflow_api OBJECT
  array.cpp array_records.cpp array_sink.cpp c_interface.cpp c_results.cpp c_structs.cpp
  description.cpp feed.cpp files.cpp imager.cpp imagers.cpp inputs.cpp model_image.cpp planes.cpp
  session.cpp simulation.cpp visibilities.cpp)
target_link_libraries(uvflow_api PUBLIC uvflow_batch uvflow_simulate)
target_include_directories(uvflow_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
set_target_properties(uvflow_api PROPERTIES VISIBILITY_INLINES_HIDDEN ON)

# The target `uvflow` is the command.
add_library(uvflow_shared SHARED)
add_library(uvflow::uvflow ALIAS uvflow_shared)
target_link_libraries(uvflow_shared PRIVATE uvflow_api)
target_compile_features(uvflow_shared INTERFACE cxx_std_20)

uvflow_gather_public_headers(${PROJECT_BINARY_DIR}/include)
target_include_directories(uvflow_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(uvflow_shared PRIVATE LINKER:--version-script=${exports})
set_target_properties(uvflow_shared PROPERTIES
  OUTPUT_NAME uvflow
  EXPORT_NAME uvflow
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${exports})
# Before 1.0 a minor release may change the C++ ABI. A wheel cannot hold the symbolic links.
if(NOT SKBUILD)
  set_target_properties(uvflow_shared PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

# In the build tree casacore's module lies beside the programs, where the library does not look.
if(TARGET uvflow_casacore)
  add_custom_command(TARGET uvflow_shared POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:uvflow_casacore>
            $<TARGET_FILE_DIR:uvflow_shared>/$<TARGET_FILE_NAME:uvflow_casacore>)
endif()
