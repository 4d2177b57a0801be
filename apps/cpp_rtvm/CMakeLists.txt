# rtvm, which USE_CPP_RTVM adds to libtvm's own build. docs/rtvm.md describes it.

add_executable(rtvm main.cc npy.cc npz.cc options.cc runner.cc)
target_link_libraries(rtvm PRIVATE tvm_private_headers tvm_runtime tvm_libzip)
tvm_optimize(rtvm 1)
file(RELATIVE_PATH way_to_libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(rtvm PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" INSTALL_RPATH "$ORIGIN/${way_to_libraries}")
add_dependencies(runtime rtvm)
install(TARGETS rtvm RUNTIME COMPONENT runtime)
