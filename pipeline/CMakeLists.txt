uvflow_library(uvflow_pipeline
  SOURCES
    device.cpp frame_map.cpp gridder.cpp gridding_kernel.cpp gridding_plan.cpp imager.cpp intake.cpp
    outlet.cpp plane_job.cpp polarisation.cpp profiler.cpp row_index.cpp sample_store.cpp
    scheduler.cpp settings.cpp survey.cpp visibility_job.cpp weigher.cpp
  PUBLIC uvflow_kernels)
