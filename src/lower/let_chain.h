#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tir/expr.h"

namespace tvm::lower {

/// Writes an expression as a series of named steps, each of which is computed once.
class LetChain {
 public:
  tir::Expr Bind(std::string name, tir::Expr value) {
    tir::Var var(std::move(name), value.dtype());
    steps_.emplace_back(var, std::move(value));
    return var;
  }

  /// `result` inside all the steps.
  tir::Expr Finish(tir::Expr result) const {
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      result = tir::Let{{result.dtype()}, step->first, step->second, result};
    }
    return result;
  }

 private:
  std::vector<std::pair<tir::Var, tir::Expr>> steps_;
};

}  // namespace tvm::lower
