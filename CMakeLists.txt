cmake_minimum_required(VERSION 3.22)
project(uvflow VERSION 0.1.0 DESCRIPTION "Asynchronous GPU imaging for radio astronomy" LANGUAGES CXX)

include(cmake/options.cmake)
include(cmake/targets.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)

add_subdirectory(kernels)
add_subdirectory(pipeline)
add_subdirectory(io)
add_subdirectory(apps)
if(UVFLOW_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
