# What `cmake --install` installs. The component "runtime" is all that an application needs, so it
# can be installed after building only the target `runtime`.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS tvm_runtime EXPORT tvmRuntimeTargets
  LIBRARY COMPONENT runtime ARCHIVE COMPONENT runtime)
install(TARGETS tvm EXPORT tvmCompilerTargets LIBRARY COMPONENT compiler)

if(INSTALL_DEV)
  set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/tvm")
  get_target_property(dlpack_headers tvm_dlpack INTERFACE_INCLUDE_DIRECTORIES)
  write_basic_package_version_file(tvmConfigVersion.cmake COMPATIBILITY SameMajorVersion)

  install(DIRECTORY include/tvm DESTINATION include COMPONENT runtime)
  # Our headers include this one, and an application should need nothing beside the package.
  install(FILES "${dlpack_headers}/dlpack/dlpack.h" DESTINATION include/dlpack COMPONENT runtime)
  install(FILES cmake/tvmConfig.cmake "${PROJECT_BINARY_DIR}/tvmConfigVersion.cmake"
    DESTINATION "${package_folder}" COMPONENT runtime)
  install(EXPORT tvmRuntimeTargets NAMESPACE tvm:: DESTINATION "${package_folder}" COMPONENT runtime)
  install(EXPORT tvmCompilerTargets NAMESPACE tvm:: DESTINATION "${package_folder}"
    COMPONENT compiler)

  # The file finds the rest from where it lies, so the installation may move.
  set(pkgconfig_folder "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
  cmake_path(ABSOLUTE_PATH pkgconfig_folder BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}"
    OUTPUT_VARIABLE installed_at)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY "${installed_at}"
    OUTPUT_VARIABLE way_to_prefix)
  set(link_flags -ltvm_runtime ${TVM_STATIC_RUNTIME_FLAGS})
  list(JOIN link_flags " " link_flags)
  configure_file(cmake/tvm_runtime.pc.in tvm_runtime.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/tvm_runtime.pc" DESTINATION "${pkgconfig_folder}"
    COMPONENT runtime)
endif()
