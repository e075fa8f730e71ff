find_package(CLI11 REQUIRED)

uvflow_library(uvflow_values SOURCES values.cpp PUBLIC uvflow_pipeline)
uvflow_library(uvflow_commands
  SOURCES arguments.cpp complaints.cpp devices.cpp image_run.cpp signals.cpp
  PUBLIC uvflow_batch uvflow_simulate uvflow_values
  PRIVATE CLI11::CLI11)
# Optimising the parser would triple its compile time, and save no time that could be measured.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(uvflow
  image_command.cpp info_command.cpp main.cpp predict_command.cpp simulate_command.cpp)
target_link_libraries(uvflow PRIVATE uvflow_commands)

set(UVFLOW_MPI AUTO CACHE STRING "Build uvflow-mpi: ON, OFF, or AUTO for when MPI is found")
set(MPI_CXX_SKIP_MPICXX ON)
if(UVFLOW_MPI STREQUAL AUTO)
  find_package(MPI 3 QUIET COMPONENTS CXX)
elseif(UVFLOW_MPI)
  find_package(MPI 3 REQUIRED COMPONENTS CXX)
endif()
if(TARGET MPI::MPI_CXX)
  add_executable(uvflow-mpi mpi/main.cpp mpi/placement.cpp mpi/remote.cpp mpi/world.cpp)
  target_link_libraries(uvflow-mpi PRIVATE uvflow_commands MPI::MPI_CXX)
endif()
