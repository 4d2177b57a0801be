#pragma once

#include <cuda.h>

#include <functional>
#include <map>
#include <memory>

#include "cuda_emulator/failure.h"

namespace cuda_emulator {

/// Runs the body of a driver function, one at a time, and turns a `Failure` into its result.
CUresult Call(const std::function<void()>& body);
/// The same for a function that needs no `cuInit` first.
CUresult CallBeforeInit(const std::function<void()>& body);

void MarkInitialized();

/// The live objects of one type, whose addresses are the caller's handles.
template <typename Object>
class Handles {
 public:
  static Object* Add(std::shared_ptr<Object> object) {
    return live_.emplace(object.get(), object).first->first;
  }

  static const std::shared_ptr<Object>& Find(Object* handle) {
    const auto found = live_.find(handle);
    Require(found != live_.end(), CUDA_ERROR_INVALID_HANDLE, "it is destroyed, or was never made");
    return found->second;
  }

  static void Remove(Object* handle) { live_.erase(Find(handle).get()); }

 private:
  // Never destroyed, since the runtime may release handles while the process exits.
  static inline auto& live_ = *new std::map<Object*, std::shared_ptr<Object>>;
};

}  // namespace cuda_emulator
