# Built only into a wheel, by scikit-build-core.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS
  arrays.cpp conversions.cpp module.cpp results.cpp streams.cpp)
target_link_libraries(_core PRIVATE uvflow::uvflow)
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN)

install(TARGETS _core uvflow_shared LIBRARY DESTINATION uvflow)
install(TARGETS uvflow RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})

# The library and the command each look for casacore's module near themselves.
if(TARGET uvflow_casacore)
  install(TARGETS uvflow_casacore LIBRARY DESTINATION uvflow)
  install(TARGETS uvflow_casacore
    LIBRARY DESTINATION ${SKBUILD_DATA_DIR}/${CMAKE_INSTALL_LIBDIR}/uvflow)
endif()
