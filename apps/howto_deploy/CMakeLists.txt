cmake_minimum_required(VERSION 3.22)
project(howto_deploy LANGUAGES CXX)

find_package(tvm REQUIRED)

add_executable(deploy deploy.cc)
target_link_libraries(deploy PRIVATE tvm::tvm_runtime)
