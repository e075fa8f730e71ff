uvflow_test(unattended_test
  SOURCES unattended_test.cpp
  LIBRARIES uvflow_test_fits uvflow_test_imaging uvflow_test_uvfits)
add_dependencies(unattended_test uvflow)
if(TARGET uvflow-mpi)
  add_dependencies(unattended_test uvflow-mpi)
endif()
