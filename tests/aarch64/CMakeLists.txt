# The runtime and a program that runs a model, which emulated_arm.py builds for AArch64.

cmake_minimum_required(VERSION 3.22)
project(run_model LANGUAGES CXX)

add_subdirectory(../.. libtvm EXCLUDE_FROM_ALL)
# With no optimization, most of the build would go to parsing these.
target_precompile_headers(tvm_runtime_layer PRIVATE
  <algorithm> <atomic> <chrono> <filesystem> <functional> <map> <memory> <mutex> <optional> <set>
  <span> <sstream> <string> <thread> <unordered_map> <variant> <vector>)
# The loader sums every byte of the weights.
target_compile_options(tvm_support_layer PRIVATE -O1 -DXXH_NO_INLINE_HINTS=1)

add_executable(run_model run_model.cc)
target_link_libraries(run_model PRIVATE tvm::tvm_runtime)
