cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(LIBTVM_CHECKOUT)
  add_subdirectory("${LIBTVM_CHECKOUT}" libtvm)
else()
  find_package(tvm REQUIRED)
endif()

add_executable(uses_runtime main.cc)
target_link_libraries(uses_runtime PRIVATE tvm::tvm_runtime)
# The public headers ask no more than this of an application.
set_target_properties(uses_runtime PROPERTIES CXX_STANDARD 17)
target_compile_options(uses_runtime PRIVATE -Wall -Wextra -Werror)

if(TARGET tvm::tvm)
  add_executable(uses_compiler main.cc)
  target_link_libraries(uses_compiler PRIVATE -Wl,--no-as-needed tvm::tvm)
endif()

add_executable(run_kernel run_kernel.cc)
target_link_libraries(run_kernel PRIVATE tvm::tvm_runtime)

add_executable(log_errors log_errors.cc)
target_link_libraries(log_errors PRIVATE tvm::tvm_runtime)
# The runtime must find the handler even so.
set_target_properties(log_errors PROPERTIES CXX_VISIBILITY_PRESET hidden)

if(LINK_BOTH_LIBRARIES)
  target_link_libraries(run_kernel PRIVATE tvm::tvm)
endif()
