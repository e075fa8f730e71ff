uvflow_test(apps_test
  SOURCES command_line_test.cpp progress_test.cpp science_test.cpp values_test.cpp
  LIBRARIES uvflow_test_fits uvflow_test_imaging uvflow_test_uvfits uvflow_commands uvflow_api)
add_dependencies(apps_test uvflow)

uvflow_test(unattended_test
  SOURCES unattended_test.cpp
  LIBRARIES uvflow_test_fits uvflow_test_imaging uvflow_test_uvfits)
add_dependencies(unattended_test uvflow)
if(TARGET uvflow-mpi)
  add_dependencies(unattended_test uvflow-mpi)
endif()
