uvflow_library(uvflow_simulate
  SOURCES array.cpp planes_writer.cpp predictor.cpp site.cpp sky.cpp uvfits_writer.cpp
  PUBLIC uvflow_fits)
