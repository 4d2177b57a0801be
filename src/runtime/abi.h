#pragma once

#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// The contract between generated code and the runtime. Exported libraries depend on every layout
// and number here, so things may be appended but never changed.

namespace tvm::runtime::abi {

// The calling convention, laid out as the public tvm-ffi C ABI.

enum TypeIndex : int32_t {
  kNone = 0,
  kInt = 1,
  kBool = 2,
  kFloat = 3,
  kOpaquePointer = 4,
  /// The payload points to a DLTensor. This is how our runtime passes tensors: row-major, with null
  /// strides, no byte offset, and data aligned to one element.
  kTensorPointer = 7,
  kText = 8,  ///< The payload points to characters that a zero ends.
  /// The payload points to an object header, which a DLTensor follows. Only tvm-ffi passes these.
  kTensorObject = 70,
};

inline constexpr int kObjectHeaderBytes = 24;

struct Any {
  int32_t type_index = kNone;
  uint32_t zero = 0;
  union {
    int64_t integer = 0;  ///< kInt and kBool.
    double real;
    void* pointer;
  };
};
static_assert(sizeof(Any) == 16);

/// Returns 0, or -1 after raising an error. A caller that knows nothing more passes a null handle.
using Function = int (*)(void* handle, const Any* arguments, int32_t count, Any* result);

/// A function's symbol is this prefix and its name.
inline constexpr std::string_view kFunctionPrefix = "__tvm_ffi_";

// The services through which generated code reaches the runtime. None of them throws.

/// One piece of a parallel loop. Returns 0, or -1 after raising an error.
using Task = int (*)(int64_t index, void* closure);

struct Services {
  /// Runs the tasks 0 to task_count - 1, in any order and on any threads, and returns when all are
  /// done: 0, or -1 if any did. Tasks must not wait for one another.
  int (*parallel_launch)(Task task, void* closure, int64_t task_count);

  /// Memory aligned to 64 bytes, which the same thread must free. Returns null after raising an
  /// error. What a failing function or task still holds is freed for it.
  void* (*allocate_workspace)(int64_t bytes);
  void (*free_workspace)(void* memory);

  /// Records an error of that ErrorKind, on any thread, and returns -1. The code may return at once
  /// or carry on: either way the call fails, with the first error in serial order.
  ///
  /// The message takes the values in order: "{}" shows an integer, "{dtype}" the 32 bits of a
  /// DLDataType, and "{shape}" the shape of the DLTensor at that address. "{{" shows "{".
  int (*raise_error)(int32_t kind, const char* message, const int64_t* values, int32_t value_count);

  // These act on the GPU that the call is for, in order, and do not wait for it.

  /// Starts a kernel of the library's device code. `values` are its blocks along x, y and z, and
  /// then its arguments. With no blocks it does nothing. Returns 0, or -1 after raising an error.
  int (*launch_kernel)(int64_t kernel, const int64_t* values);
  /// As the host's workspace, in the GPU's memory. It may be freed once its last use is launched.
  void* (*allocate_device_workspace)(int64_t bytes);
  void (*free_device_workspace)(void* memory);

  // These reach functions outside the library.

  /// Calls the packed function that is registered under `name`. A tensor that is not on the CPU is
  /// on the GPU that the call is for, after the kernels launched so far. The result is kNone, kInt,
  /// or a null kOpaquePointer for anything else. Returns 0, or -1 after recording the exception.
  int (*call_packed)(const char* name, const Any* arguments, int32_t count, Any* result);
  /// The address of a C function of this process, or null after raising an error.
  void* (*find_function)(const char* name);
};

/// A library exports a `const Services*` of this name, which is null until our loader sets it.
inline constexpr std::string_view kServicesSymbol = "__tvm_services";

/// Text, such as a user's name for a node, as it must be written in a message for raise_error.
inline std::string EscapeMessage(std::string_view text) {
  std::string escaped;
  for (char character : text) escaped.append(character == '{' ? 2 : 1, character);
  return escaped;
}

}  // namespace tvm::runtime::abi
