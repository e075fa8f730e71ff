uvflow_library(uvflow_planes
  SOURCES axis_cards.cpp image_hdu.cpp pair_name.cpp plane_axes.cpp plane_records.cpp planes.cpp
  PUBLIC uvflow_fits)
