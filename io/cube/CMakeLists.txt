uvflow_library(uvflow_cube
  SOURCES cube_header.cpp cube_layout.cpp cube_tables.cpp fits_cube_sink.cpp
  PUBLIC uvflow_fits)
target_compile_definitions(uvflow_cube PRIVATE UVFLOW_CUBE_CREATOR="uvflow ${PROJECT_VERSION}")
