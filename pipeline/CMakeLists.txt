uvflow_library(uvflow_pipeline
  SOURCES
    beam_fit.cpp census.cpp cleaner.cpp device.cpp device_sharing.cpp frame_map.cpp gridder.cpp
    gridding_kernel.cpp gridding_plan.cpp imaging_passes.cpp intake.cpp minor_cycle.cpp outlet.cpp
    piece_downloader.cpp pipeline.cpp plane_job.cpp polarisation.cpp prediction_job.cpp profiler.cpp
    read_ahead.cpp reprojection.cpp row_index.cpp sample_store.cpp scheduler.cpp settings.cpp
    stage_timers.cpp staging_ring.cpp survey.cpp version.cpp visibility_job.cpp weigher.cpp
  PUBLIC uvflow_kernels)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS UVFLOW_VERSION="${PROJECT_VERSION}")
