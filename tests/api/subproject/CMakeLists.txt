# A project that takes uvflow in with add_subdirectory.
cmake_minimum_required(VERSION 3.22)
project(caller LANGUAGES CXX)

add_subdirectory(${UVFLOW_SOURCE} uvflow EXCLUDE_FROM_ALL)

configure_file(${UVFLOW_SOURCE}/examples/live_producer.cpp caller.cpp COPYONLY)
add_executable(caller ${PROJECT_BINARY_DIR}/caller.cpp)
target_link_libraries(caller PRIVATE uvflow::uvflow)
