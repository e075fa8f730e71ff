uvflow_library(uvflow_packed_rows SOURCES packed_rows.cpp transcoder.cpp PUBLIC uvflow_pipeline)

uvflow_library(uvflow_combine
  SOURCES combine.cpp member_rows.cpp
  PUBLIC uvflow_uvfits
  PRIVATE uvflow_model uvflow_packed_rows)
