uvflow_test(cube_test
  SOURCES fits_cube_sink_test.cpp
  LIBRARIES uvflow_cube uvflow_test_fits)
