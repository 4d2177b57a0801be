#include "runtime/public_call.h"

#include <tvm/runtime/logging.h>

namespace tvm::runtime {
namespace {

thread_local int depth = 0;

}  // namespace

/// For a program that defines none, such as Python.
[[gnu::weak]] void detail::LogFatalImpl(const std::string& /*file*/, int /*lineno*/,
                                        const std::string& /*message*/) {
  throw;
}

InsideRuntime::InsideRuntime() { ++depth; }
InsideRuntime::~InsideRuntime() { --depth; }

void PassOn(const Error& error, const char* file, int line) {
  if (depth > 0) throw;
  detail::LogFatalImpl(file, line, error.what());
}

void ThrowToCaller(const Error& error, const char* file, int line) {
  try {
    throw error;
  } catch (const Error&) {
    PassOn(error, file, line);
  }
}

}  // namespace tvm::runtime
