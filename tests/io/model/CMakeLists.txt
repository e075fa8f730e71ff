uvflow_test(model_test SOURCES model_test.cpp LIBRARIES uvflow_model uvflow_test_fits)
