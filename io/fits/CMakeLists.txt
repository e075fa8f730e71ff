pkg_check_modules(cfitsio REQUIRED IMPORTED_TARGET GLOBAL cfitsio)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET GLOBAL libisal)

uvflow_library(uvflow_fits
  SOURCES checksum.cpp dates.cpp file.cpp file_names.cpp fits_reader.cpp header_builder.cpp
          header_scan.cpp inflate.cpp observation_cards.cpp output_file.cpp tile_check.cpp
  PUBLIC uvflow_pipeline PkgConfig::cfitsio
  PRIVATE PkgConfig::isal)
