# These see the library as its users do: through the gathered headers and the exported symbols.
uvflow_test(api_test
  SOURCES arrays_test.cpp c_test.cpp clean_test.cpp feed_test.cpp files_test.cpp
    prediction_test.cpp ${PROJECT_SOURCE_DIR}/tests/support/oracle.cpp
  LIBRARIES uvflow::uvflow)
target_compile_definitions(api_test PRIVATE UVFLOW_COMMAND="$<TARGET_FILE:uvflow>")
add_dependencies(api_test uvflow)

if(UVFLOW_CASACORE)
  set(set_builder ${PROJECT_SOURCE_DIR}/tests/io/ms/set_builder.cpp)
  set_property(SOURCE ${set_builder} PROPERTY COMPILE_OPTIONS -std=c++17)  # for casacore
  target_sources(api_test PRIVATE measurement_set_test.cpp ${set_builder})
  target_link_libraries(api_test PRIVATE uvflow_casacore_tables)
endif()
if(UVFLOW_CUDA)
  target_sources(api_test PRIVATE stream_test.cpp)
  target_link_libraries(api_test PRIVATE CUDA::cudart_static)
endif()

add_test(NAME api_exports COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
  -DLIBRARY=$<TARGET_FILE:uvflow_shared> -P ${CMAKE_CURRENT_SOURCE_DIR}/exports_test.cmake)
