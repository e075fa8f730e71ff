find_package(GTest REQUIRED)
include(GoogleTest)

foreach(folder planes cube uvfits simulate report batch)
  add_subdirectory(io/${folder})
endforeach()
