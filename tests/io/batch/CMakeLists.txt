uvflow_test(batch_test SOURCES batch_test.cpp LIBRARIES uvflow_batch uvflow_test_fits)
