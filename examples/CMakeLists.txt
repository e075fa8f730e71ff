# A project of its own, built against an installed uvflow:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
#   cmake --build build-examples && ctest --test-dir build-examples
cmake_minimum_required(VERSION 3.22)
project(uvflow_examples LANGUAGES C CXX)
include(CheckLanguage)
enable_testing()

find_package(uvflow 0.1 REQUIRED)

function(add_example name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE uvflow::uvflow)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_example(live_producer live_producer.cpp)
add_example(c_caller c_caller.c)
set_target_properties(c_caller PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  add_example(fortran_caller fortran_caller.f90)
endif()

check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_example(cuda_caller cuda_caller.cu)
  # CMake learnt nvcc's flag for C++20 only in 3.25.2.
  target_compile_options(cuda_caller PRIVATE -std=c++20)
endif()

# These need `pip install` of uvflow, and the last of ducc0, in the Python that CMake finds.
find_package(Python COMPONENTS Interpreter)
if(Python_FOUND)
  foreach(name python_caller from_ducc0)
    add_test(NAME ${name} COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py)
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "No module named")
  endforeach()
endif()
