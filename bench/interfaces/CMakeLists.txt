# Loaded by compare.py, so that all three interfaces are timed in turn in one process.
add_library(uvflow-bench-interfaces MODULE calls.cpp)
target_link_libraries(uvflow-bench-interfaces PRIVATE uvflow_options uvflow::uvflow)
set_target_properties(uvflow-bench-interfaces PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
