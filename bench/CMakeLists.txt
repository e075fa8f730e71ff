find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(uvflow-bench
  file_check.cpp harness.cpp main.cpp planes.cpp serial_baseline.cpp visibilities.cpp)
target_link_libraries(uvflow-bench PRIVATE
  uvflow_simulate uvflow_commands CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
