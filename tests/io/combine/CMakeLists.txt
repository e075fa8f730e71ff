uvflow_test(combine_test
  SOURCES combine_test.cpp
  LIBRARIES uvflow_combine uvflow_test_imaging uvflow_test_uvfits)
