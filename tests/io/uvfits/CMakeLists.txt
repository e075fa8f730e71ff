set(support ${PROJECT_SOURCE_DIR}/tests/support)
find_package(ZLIB REQUIRED)
uvflow_library(uvflow_test_uvfits
  SOURCES ${support}/uvfits_builder.cpp ${support}/uvfits_builder_tables.cpp
  PRIVATE fmt::fmt ZLIB::ZLIB)
target_compile_options(uvflow_test_uvfits PRIVATE -O0)

uvflow_test(uvfits_test
  SOURCES refusals_test.cpp rows_test.cpp tables_test.cpp
  LIBRARIES uvflow_uvfits uvflow_test_uvfits)
