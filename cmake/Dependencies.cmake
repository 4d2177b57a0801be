# Finds the dependencies. 3rdparty/ has a file for each.

# Makes an interface target of a header-only library, or stops and names the package to install.
# If the option that PATH_OPTION names is set, the library is looked for only there.
function(tvm_header_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;PACKAGE;PATH_OPTION" "")
  set(root "${${arg_PATH_OPTION}}")
  if(root)
    find_path(folder ${arg_HEADER} PATHS "${root}/include" "${root}"
      NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
    if(NOT folder)
      message(FATAL_ERROR "${arg_PATH_OPTION}=${root} has no ${arg_HEADER}. Correct it, or unset "
        "it and install the package ${arg_PACKAGE}.")
    endif()
  else()
    find_path(folder ${arg_HEADER} NO_CACHE)
    if(NOT folder)
      message(FATAL_ERROR "${arg_HEADER} was not found. Install the package ${arg_PACKAGE}.")
    endif()
  endif()
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE "${folder}")
endfunction()

find_package(Threads REQUIRED)
include(3rdparty/dlpack.cmake)
include(3rdparty/dmlc.cmake)
include(3rdparty/xxhash.cmake)
if(USE_LLVM)
  include(3rdparty/llvm.cmake)
endif()
include(cmake/GpuBackEnds.cmake)
if(USE_GTEST)
  include(3rdparty/googletest.cmake)
endif()
if(TVM_BUILD_PYTHON_MODULE)
  include(3rdparty/pybind11.cmake)
endif()
