uvflow_test(batch_test
  SOURCES batch_test.cpp faults_test.cpp limits_test.cpp resume_test.cpp workers_test.cpp
  LIBRARIES uvflow_batch uvflow_test_fits uvflow_test_imaging uvflow_test_uvfits)
