uvflow_test(cube_test
  SOURCES beam_fit_test.cpp fits_cube_sink_test.cpp
  LIBRARIES uvflow_cube uvflow_test_fits)
