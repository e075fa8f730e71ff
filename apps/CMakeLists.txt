find_package(CLI11 REQUIRED)

uvflow_library(uvflow_commands
  SOURCES arguments.cpp complaints.cpp console.cpp progress.cpp signals.cpp values.cpp
  PUBLIC fmt::fmt
  PRIVATE CLI11::CLI11)
target_include_directories(uvflow_commands PUBLIC ${PROJECT_SOURCE_DIR}/include)
# Optimising the parser would triple its compile time, and save no time that could be measured.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(uvflow commands.cpp main.cpp)
if(SKBUILD)
  # pip puts programs at no fixed path from its packages, so this one carries the library in itself.
  target_link_libraries(uvflow PRIVATE uvflow_commands uvflow_api)
else()
  target_link_libraries(uvflow PRIVATE uvflow_commands $<LINK_ONLY:uvflow::uvflow>)
endif()

set(UVFLOW_MPI AUTO CACHE STRING "Build uvflow-mpi: ON, OFF, or AUTO for when MPI is found")
set(MPI_CXX_SKIP_MPICXX ON)
if(UVFLOW_MPI STREQUAL AUTO)
  find_package(MPI 3 QUIET COMPONENTS CXX)
elseif(UVFLOW_MPI)
  find_package(MPI 3 REQUIRED COMPONENTS CXX)
endif()
if(TARGET MPI::MPI_CXX)
  # It carries a batch's bookkeeping between ranks, which the library keeps to itself.
  add_executable(uvflow-mpi mpi/main.cpp mpi/placement.cpp mpi/remote.cpp mpi/world.cpp)
  target_link_libraries(uvflow-mpi PRIVATE uvflow_commands uvflow_api MPI::MPI_CXX)
endif()
