find_package(ZLIB REQUIRED)

uvflow_library(uvflow_test_fits
  SOURCES ${PROJECT_SOURCE_DIR}/tests/support/fits_builder.cpp
  PRIVATE PkgConfig::cfitsio ZLIB::ZLIB)
target_compile_options(uvflow_test_fits PRIVATE -O0)

uvflow_test(planes_test
  SOURCES planes_test.cpp wsclean_pair_test.cpp
  LIBRARIES uvflow_planes uvflow_test_fits)
