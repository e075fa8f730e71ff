uvflow_library(uvflow_kernels SOURCES thread_pool.cpp PUBLIC Threads::Threads fmt::fmt)
