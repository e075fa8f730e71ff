uvflow_library(uvflow_predicted
  SOURCES card_list.cpp predicted_uvfits.cpp row_rewriter.cpp
  PUBLIC uvflow_uvfits)
