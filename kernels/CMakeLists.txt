uvflow_library(uvflow_kernels
  SOURCES absent_backends.cpp cuda/gpu_list.cpp host_memory.cpp thread_pool.cpp
  PUBLIC Threads::Threads fmt::fmt)

if(UVFLOW_CPU)
  pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3f)
  set(sources
    cpu/aggregate.cpp cpu/backend.cpp cpu/clean.cpp cpu/decode.cpp cpu/gather.cpp
    cpu/line_transforms.cpp cpu/real_transform.cpp cpu/reproject.cpp cpu/shift.cpp cpu/sort.cpp
    cpu/spread.cpp cpu/stack.cpp cpu/weigh.cpp)
  target_sources(uvflow_kernels PRIVATE ${sources})
  target_link_libraries(uvflow_kernels PRIVATE PkgConfig::fftw)
  target_compile_definitions(uvflow_kernels PRIVATE UVFLOW_HAS_CPU)
  # These let loops vectorise and fuse. Unlike -ffast-math they keep NaN and the order of sums.
  set_source_files_properties(${sources} PROPERTIES
    COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math;-ffp-contract=fast;-fopenmp-simd;-Wno-psabi")
endif()

if(UVFLOW_CUDA)
  target_sources(uvflow_kernels PRIVATE
    cuda/backend.cpp cuda/check.cpp cuda/stream.cpp cuda/trace_range.cpp
    cuda/clean.cu cuda/gather.cu cuda/paced_copy.cu cuda/planes.cu cuda/reproject.cu cuda/samples.cu cuda/sort.cu
    cuda/spread.cu cuda/stack.cu)
  target_link_libraries(uvflow_kernels PRIVATE CUDA::cudart_static CUDA::cufft)
  target_compile_definitions(uvflow_kernels PRIVATE UVFLOW_HAS_CUDA)
  # CMake learnt nvcc's flag for C++20 only in 3.25.2.
  target_compile_options(uvflow_kernels PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;-lineinfo>")
endif()
