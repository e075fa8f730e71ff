uvflow_library(uvflow_uvfits
  SOURCES axes.cpp fields.cpp flags.cpp frequencies.cpp layout.cpp row_format.cpp table.cpp
          table_clock.cpp uvfits.cpp
  PUBLIC uvflow_fits)
