find_package(GTest REQUIRED)
include(GoogleTest)

uvflow_library(uvflow_test_imaging
  SOURCES
    support/imaging.cpp support/oracle.cpp support/random_planes.cpp
    support/random_visibilities.cpp support/watched_backend.cpp
  PUBLIC uvflow_pipeline GTest::gtest)
target_compile_options(uvflow_test_imaging PRIVATE -O1)

uvflow_test(scheduler_test
  SOURCES
    kernels/numbers_test.cpp pipeline/intake_test.cpp pipeline/profiler_test.cpp
    pipeline/scheduler_test.cpp
  LIBRARIES uvflow_test_imaging)
uvflow_test(imaging_test
  SOURCES
    pipeline/beam_fit_test.cpp pipeline/clean_test.cpp pipeline/gridding_test.cpp
    pipeline/planes_test.cpp pipeline/prediction_test.cpp pipeline/visibilities_test.cpp
  LIBRARIES uvflow_test_imaging)

foreach(folder planes cube uvfits simulate report batch combine model ms predicted)
  add_subdirectory(io/${folder})
endforeach()

add_subdirectory(api)
add_subdirectory(apps)
