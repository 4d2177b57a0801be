#pragma once

#include <tvm/runtime/packed_func.h>

#include <span>

#include "runtime/abi.h"

// The functions that generated code calls by name. As the services of abi.h, but these throw.

namespace tvm::runtime {

abi::Any CallRegisteredFunction(const char* name, std::span<const abi::Any> arguments);

void* FindCFunction(const char* name);

/// Generated code has only the addresses of a call's inputs. While this lives, what it lends of a
/// read-only one to a registered function, on this thread, is read-only too.
class CallInputs {
 public:
  explicit CallInputs(TVMArgs inputs);
  ~CallInputs();
  CallInputs(const CallInputs&) = delete;
  CallInputs& operator=(const CallInputs&) = delete;

 private:
  std::span<const Value> outer_;
};

}  // namespace tvm::runtime
