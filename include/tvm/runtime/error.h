#pragma once

#include <stdexcept>
#include <string>

namespace tvm {

/// Whose fault an error is, and so what the caller can do about it.
enum class ErrorKind {
  kInvalidInput,  ///< A model, file or argument is wrong.
  kUnsupported,   ///< The input is valid, but this build cannot handle it.
  kDevice,        ///< The machine is missing something or ran out of it.
  kInternal,      ///< A bug in libtvm.
};

/// Every failure that libtvm reports. The message names the cause and, if there is one, the remedy.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace tvm
