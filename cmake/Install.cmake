# What `cmake --install` installs. The component "runtime" is all that an application needs, so it
# can be installed after building only the target `runtime`.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS tvm_runtime EXPORT tvmRuntimeTargets LIBRARY COMPONENT runtime)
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
endif()
