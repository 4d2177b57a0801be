#pragma once

#include <cstdint>

#include "runtime/public_call.h"

// Where exceptions become codes, and a C caller's pointers are first looked at.

namespace tvm::runtime::c_api {

/// Makes the exception that is being handled this thread's last error, and gives -1.
int Fail();

/// How many errors this thread has set.
uint64_t ErrorCount();

/// The code that a C function returns for its body.
template <typename Body>
int Guarded(const Body& body) {
  try {
    PublicCall(body);
    return 0;
  } catch (...) {
    return Fail();
  }
}

/// `subject` names a function and its parameter: "TVMArrayAlloc: out".
[[noreturn]] void ThrowNull(const char* subject);

template <typename T>
T* NotNull(T* pointer, const char* subject) {
  if (pointer == nullptr) ThrowNull(subject);
  return pointer;
}

}  // namespace tvm::runtime::c_api
