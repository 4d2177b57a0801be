#pragma once

#include <any>
#include <map>
#include <string>

namespace tvm::ir {

/// An immutable function of either IR. This layer knows neither, so the caller names the type.
class Function {
 public:
  template <typename Kind>
  explicit Function(Kind function) : held_(std::move(function)) {}

  /// The function if it is a `Kind`, or else null.
  template <typename Kind>
  const Kind* As() const {
    return std::any_cast<Kind>(&held_);
  }

 private:
  std::any held_;
};

/// Named functions: what importers produce and the compiler takes.
struct IRModule {
  std::map<std::string, Function> functions;
};

}  // namespace tvm::ir
