# A project of its own, since everything must be built with Clang's instrumentation.
cmake_minimum_required(VERSION 3.22)
project(uvflow_fuzz LANGUAGES CXX)

set(UVFLOW_CUDA OFF)
set(UVFLOW_MPI OFF)
set(UVFLOW_SANITIZE fuzzer-no-link,address,undefined CACHE STRING "Value for -fsanitize")
add_compile_options(-O1)
add_subdirectory(../.. uvflow EXCLUDE_FROM_ALL)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(fuzz_input fuzz_input.cpp mutate_cards.cpp)
target_link_libraries(fuzz_input PRIVATE uvflow_cube uvflow_planes uvflow_uvfits)
target_link_options(fuzz_input PRIVATE -fsanitize=fuzzer)

add_executable(make_seeds
  make_seeds.cpp ../support/fits_builder.cpp ../support/uvfits_builder.cpp
  ../support/uvfits_builder_tables.cpp)
target_compile_features(make_seeds PRIVATE cxx_std_20)
target_compile_options(make_seeds PRIVATE -O0)
target_include_directories(make_seeds PRIVATE ../..)
target_link_libraries(make_seeds PRIVATE fmt::fmt PkgConfig::cfitsio ZLIB::ZLIB)
