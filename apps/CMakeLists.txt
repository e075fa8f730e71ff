find_package(CLI11 REQUIRED)

uvflow_library(uvflow_values SOURCES values.cpp PUBLIC uvflow_pipeline)

add_executable(uvflow
  arguments.cpp image_command.cpp info_command.cpp main.cpp simulate_command.cpp)
target_link_libraries(uvflow PRIVATE uvflow_batch uvflow_simulate uvflow_values CLI11::CLI11)
# Optimising the parser would triple its compile time, and save no time that could be measured.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
