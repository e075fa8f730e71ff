uvflow_test(predicted_test
  SOURCES predicted_test.cpp
  LIBRARIES uvflow_predicted uvflow_test_uvfits)
