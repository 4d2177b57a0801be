#pragma once

#include <string>
#include <vector>

#include "kernels/computation.h"

namespace tvm::kernels {

/// A dense tensor that a preparation writes.
struct Prepared {
  tir::Buffer storage;
  std::vector<tir::Expr> shape;

  tir::Expr operator()(const std::vector<tir::Expr>& indices) const;
};

/// A kernel that leaves intermediate results, such as partial sums, for a later one.
struct Phase {
  std::string name;
  /// The only global buffer that `body` writes. It is planned in scratch, and has any shape.
  tir::Buffer output;
  tir::Stmt body;
};

/// What a template or rule writes for a computation.
struct Draft {
  std::string name;
  tir::Stmt body{};
  /// Rearranged copies of inputs that `body` reads. Each becomes a kernel of its own, so that it is
  /// computed at compile time if it reads only constants, and once if several kernels ask for it.
  std::vector<Computation> preparations{};
  /// Why this kernel is much slower than the machine allows, if it is.
  std::string slow_path{};
  /// These run in order, after the preparations and before `body`. Each may read all before it.
  std::vector<Phase> phases{};

  /// Asks for the tensor whose element at `axes` is `value`, an expression over `source`'s inputs.
  Prepared Prepare(const Computation& source, const std::string& tensor_name,
                   const std::vector<te::Axis>& axes, const tir::Expr& value);
};

}  // namespace tvm::kernels
