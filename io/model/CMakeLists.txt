uvflow_library(uvflow_model
  SOURCES centres.cpp components.cpp mask.cpp model.cpp sky_image.cpp
  PUBLIC uvflow_fits
  PRIVATE uvflow_planes uvflow_uvfits)
