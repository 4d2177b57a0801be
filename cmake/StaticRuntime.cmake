# Makes tvm_runtime an archive of `runtime_objects`, and sets TVM_STATIC_RUNTIME_FLAGS to what a
# program links it with.

# A linker takes from an archive only the members that something names, and would drop a file that
# only registers a function. With one member it takes all or nothing, without --whole-archive.
set(member "${PROJECT_BINARY_DIR}/generated/tvm_runtime.o")
list(TRANSFORM TVM_RUNTIME_LAYERS REPLACE "(.+)" "tvm_\\1_layer" OUTPUT_VARIABLE layer_targets)
# An enclosing project may give a layer a precompiled header, which CMake lists among its objects.
list(TRANSFORM runtime_objects REPLACE "(.+)" "$<FILTER:\\1,EXCLUDE,[.][gp]ch$>" OUTPUT_VARIABLE inputs)
add_custom_command(OUTPUT "${member}"
  COMMAND "${CMAKE_LINKER}" -r -o "${member}" ${inputs}
  DEPENDS ${layer_targets} ${runtime_objects}
  COMMENT "Joining the runtime's object files" COMMAND_EXPAND_LISTS VERBATIM)
tvm_library(tvm_runtime STATIC "${member}")
set_target_properties(tvm_runtime PROPERTIES
  LINKER_LANGUAGE CXX ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")

# A C compiler's driver does not add the C++ library.
set(standard_libraries ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER standard_libraries INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
set(TVM_STATIC_RUNTIME_FLAGS ${TVM_RUNTIME_LIBRARIES} ${standard_libraries})
list(TRANSFORM TVM_STATIC_RUNTIME_FLAGS PREPEND -l REGEX "^[^-/]")
# A plug-in that has the runtime inside must stay loaded, for the pool's threads.
list(APPEND TVM_STATIC_RUNTIME_FLAGS ${CMAKE_THREAD_LIBS_INIT} -Wl,-z,nodelete)
target_link_libraries(tvm_runtime INTERFACE ${TVM_STATIC_RUNTIME_FLAGS})

# libtvm has a copy of its own. These make CMake refuse a program that would link both.
set_target_properties(tvm PROPERTIES INTERFACE_TVM_COPY_OF_THE_RUNTIME libtvm.so)
set_target_properties(tvm_runtime PROPERTIES INTERFACE_TVM_COPY_OF_THE_RUNTIME libtvm_runtime.a)
set_property(TARGET tvm tvm_runtime APPEND PROPERTY
  COMPATIBLE_INTERFACE_STRING TVM_COPY_OF_THE_RUNTIME)
