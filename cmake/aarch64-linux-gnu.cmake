# A toolchain file that builds the runtime for AArch64 with Debian's g++-aarch64-linux-gnu.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

# AUTO would find the build machine's own.
set(USE_LLVM OFF CACHE STRING "")
set(USE_GTEST OFF CACHE STRING "")
