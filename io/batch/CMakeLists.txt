find_package(ZLIB REQUIRED)

uvflow_library(uvflow_batch
  SOURCES file_head.cpp inputs.cpp list_file.cpp output_names.cpp
  PRIVATE uvflow_planes ZLIB::ZLIB)
