#include "runtime/c_api/boundary.h"

#include <tvm/runtime/c_runtime_api.h>

#include <cstring>
#include <exception>
#include <new>

#include "support/error.h"

namespace tvm::runtime::c_api {
namespace {

/// Not a string, so that it can be set when memory has run out, and in an `atexit` handler.
thread_local char last_error[4096];
thread_local uint64_t error_count = 0;

}  // namespace

int Fail() {
  // What is not a C++ exception is the thread's exit, and glibc aborts if that is stopped.
  if (std::current_exception() == nullptr) throw;
  try {
    throw;
  } catch (const std::bad_alloc&) {
    TVMAPISetLastError("the process has run out of memory.");
  } catch (const std::exception& error) {
    TVMAPISetLastError(error.what());
  } catch (...) {
    TVMAPISetLastError("a function threw something that is not a std::exception.");
  }
  return -1;
}

uint64_t ErrorCount() { return error_count; }

void ThrowNull(const char* subject) { throw InvalidInput(subject, " is null."); }

extern "C" const char* TVMGetLastError() { return last_error; }

extern "C" void TVMAPISetLastError(const char* msg) {
  const char* message = msg != nullptr ? msg : "";
  const size_t length = strnlen(message, sizeof last_error - 1);
  std::memmove(last_error, message, length);  // A callback may pass on the last error itself.
  last_error[length] = '\0';
  ++error_count;
}

}  // namespace tvm::runtime::c_api
