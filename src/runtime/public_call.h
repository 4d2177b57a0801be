#pragma once

#include <tvm/runtime/error.h>

// With USE_CUSTOM_LOGGING the application hears of each error as it leaves the runtime. Where it is
// thrown would be too early: the runtime recovers from some errors and adds context to others, and
// the application's handler may end the process. So a public function that can fail runs its body
// in PublicCall, or uses ThrowToCaller. Without the option they are a plain call and a plain throw.

namespace tvm::runtime {

#ifdef TVM_USE_CUSTOM_LOGGING

/// While one lives, this thread's errors have not yet reached the application.
class InsideRuntime {
 public:
  InsideRuntime();
  ~InsideRuntime();
  InsideRuntime(const InsideRuntime&) = delete;
  InsideRuntime& operator=(const InsideRuntime&) = delete;
};

/// Passes on the error that is being handled, by way of LogFatalImpl unless InsideRuntime.
[[noreturn]] void PassOn(const Error& error, const char* file, int line);

template <typename Body>
auto PublicCall(Body body, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  try {
    const InsideRuntime inside;
    return body();
  } catch (const Error& error) {
    PassOn(error, file, line);
  }
}

[[noreturn]] void ThrowToCaller(const Error& error, const char* file = __builtin_FILE(),
                                int line = __builtin_LINE());

#else

class InsideRuntime {};

template <typename Body>
auto PublicCall(Body body) {
  return body();
}

[[noreturn]] inline void ThrowToCaller(const Error& error) { throw error; }

#endif

}  // namespace tvm::runtime
