#pragma once

#include <tvm/runtime/packed_func.h>

#include <string>
#include <vector>

#include "graph/graph.h"
#include "plan/plan.h"

// Graphs as the planner gets them, over vectors of int64 and a handful of kernels:
//
//   mix    (a, b)      out[i] = 3 a[i % len a] + b[len b - 1 - i % len b], or with 0 for an empty b
//   bump   (a, b)      a[i] = 5 a[i] + b[i % len b], in place
//   is_odd (a)         whether a[0] is odd

namespace tvm::plan {

using Numbers = std::vector<int64_t>;

graph::Value Vector(const tir::Expr& length, const std::string& name = "v");
graph::Value ConstantVector(const Numbers& numbers);

graph::Value Mix(graph::Region& region, const graph::Value& a, const graph::Value& b,
                 const tir::Expr& length);
graph::Value Bump(graph::Region& region, const graph::Value& a, const graph::Value& b);
graph::Value IsOdd(graph::Region& region, const graph::Value& a);
graph::Value View(graph::Region& region, const graph::Value& a, const tir::Expr& offset,
                  const tir::Expr& length);

/// What a region gives if every value is a vector of its own. `symbols` has those of the inputs.
std::vector<Numbers> Interpret(const graph::Region& region, const std::vector<Numbers>& arguments,
                               ir::IdentityMap<tir::Var, tir::Expr> symbols);

/// Builds the plan's library, and returns an executor of its functions.
runtime::Module Load(const Plan& plan, const target::Target& target = target::Host());
/// The outputs and then the inputs as the call leaves them, so that a test sees a write to one.
std::vector<Numbers> Call(const runtime::Module& executor, const std::string& name,
                          const std::vector<Numbers>& inputs);

}  // namespace tvm::plan
