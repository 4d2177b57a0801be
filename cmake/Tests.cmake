# One GoogleTest program, cpptest_<layer>, for each folder tests/cpp/<layer>. The target cpptest
# builds them all and ctest runs them. The compiler's tests share the code in tests/cpp/testing.

enable_testing()
add_custom_target(cpptest)

# Tests spend their time in the libraries, so optimizing them would only slow the build.
function(tvm_test_options target)
  target_include_directories(${target} PRIVATE tests/cpp)
  target_link_libraries(${target} PRIVATE
    tvm_private_headers tvm_gpu_headers GTest::gmock GTest::gtest)
  # CMake would compile a program's own files with -fPIE, which the precompiled header is not for.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
  tvm_optimize(${target} 0)
endfunction()

add_library(tvm_test_precompiled OBJECT EXCLUDE_FROM_ALL "${TVM_EMPTY_SOURCE}")
tvm_test_options(tvm_test_precompiled)
target_precompile_headers(tvm_test_precompiled PRIVATE
  <gmock/gmock.h> <gtest/gtest.h> ${TVM_STANDARD_HEADERS})

tvm_sources(sources tests/cpp/testing)
add_library(tvm_testing STATIC EXCLUDE_FROM_ALL ${sources} "${TVM_EMPTY_SOURCE}")
tvm_test_options(tvm_testing)
target_link_libraries(tvm_testing PUBLIC tvm)
target_precompile_headers(tvm_testing REUSE_FROM tvm_test_precompiled)

foreach(layer IN LISTS TVM_RUNTIME_LAYERS TVM_COMPILER_LAYERS)
  tvm_sources(sources tests/cpp/${layer})
  if(NOT sources)
    continue()
  endif()
  set(program cpptest_${layer})
  add_executable(${program} EXCLUDE_FROM_ALL ${sources})
  tvm_test_options(${program})
  target_precompile_headers(${program} REUSE_FROM tvm_test_precompiled)
  if(layer IN_LIST TVM_RUNTIME_LAYERS)
    target_link_libraries(${program} PRIVATE tvm_runtime GTest::gtest_main)
  else()
    target_link_libraries(${program} PRIVATE tvm_testing)
  endif()
  if(TARGET cuda_emulator AND layer MATCHES "^(runtime|codegen|plan|driver)$")
    target_link_libraries(${program} PRIVATE cuda_emulator)
  endif()
  add_dependencies(cpptest ${program})
  add_test(NAME ${layer} COMMAND ${program} --gtest_brief=1
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endforeach()

# This one loops over every float.
set_source_files_properties(tests/cpp/codegen/vector_math_test.cc PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

# Hand-written code in the place of generated code, so that the loader's tests need no compiler.
add_library(sample_library MODULE EXCLUDE_FROM_ALL tests/cpp/sample_library.cc)
target_link_libraries(sample_library PRIVATE tvm_private_headers)
add_dependencies(cpptest_runtime sample_library)
