# Read by find_package(tvm). Offers tvm::tvm_runtime, and tvm::tvm if the compiler was installed.
include("${CMAKE_CURRENT_LIST_DIR}/tvmRuntimeTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/tvmCompilerTargets.cmake" OPTIONAL)
