if(UVFLOW_CASACORE)
  uvflow_test(ms_test
    SOURCES measurement_set_test.cpp set_builder.cpp
    LIBRARIES uvflow_ms uvflow_casacore_tables uvflow_test_imaging)
  set_property(SOURCE set_builder.cpp PROPERTY COMPILE_OPTIONS -std=c++17)  # for casacore
else()
  uvflow_test(ms_test SOURCES without_casacore_test.cpp LIBRARIES uvflow_ms)
endif()
