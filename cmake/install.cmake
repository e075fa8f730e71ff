include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(uvflow PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
install(TARGETS uvflow)
install(TARGETS uvflow_shared EXPORT uvflow INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/uvflow TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/docs/uvflow.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

# The library's dependencies are all private, so the exported target is the whole package.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/uvflow)
install(EXPORT uvflow NAMESPACE uvflow:: FILE uvflowConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(uvflowConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/uvflowConfigVersion.cmake DESTINATION ${package_dir})

# Paths are relative to the file itself, so that the installed tree can be moved.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/uvflow.pc.in uvflow.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/uvflow.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The uvflow authors")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
