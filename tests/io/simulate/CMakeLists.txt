uvflow_test(simulate_test
  SOURCES models_test.cpp writers_test.cpp
  LIBRARIES uvflow_simulate uvflow_uvfits)
