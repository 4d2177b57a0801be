cmake_minimum_required(VERSION 3.22)
project(c_deploy LANGUAGES C)

find_package(tvm REQUIRED)

add_executable(deploy deploy.c)
target_link_libraries(deploy PRIVATE tvm::tvm_runtime)
