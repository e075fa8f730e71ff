find_package(ZLIB REQUIRED)

uvflow_library(uvflow_batch
  SOURCES
    batch.cpp file_head.cpp inputs.cpp job.cpp job_sink.cpp ledger.cpp list_file.cpp mask_fitting.cpp
    opened_input.cpp output_names.cpp parts.cpp prediction.cpp provenance.cpp reporter.cpp
    resume.cpp slices.cpp worker.cpp
  PUBLIC uvflow_cube uvflow_planes uvflow_report uvflow_uvfits
  PRIVATE uvflow_combine uvflow_model uvflow_ms uvflow_predicted ZLIB::ZLIB)
