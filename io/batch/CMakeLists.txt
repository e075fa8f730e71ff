find_package(ZLIB REQUIRED)

uvflow_library(uvflow_batch
  SOURCES
    batch.cpp file_head.cpp inputs.cpp list_file.cpp opened_input.cpp output_names.cpp
    provenance.cpp
  PUBLIC uvflow_cube uvflow_planes uvflow_report uvflow_uvfits
  PRIVATE ZLIB::ZLIB)
