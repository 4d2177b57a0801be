#pragma once

#include <functional>
#include <vector>

#include "te/definition.h"
#include "tir/builder.h"
#include "tir/traverse.h"

// Terms that are added to a float one after another lose more digits as the total grows. So a long
// sum is cut into runs, each of which starts from zero and is then added to the total.

namespace tvm::kernels::cpu {

/// Whether a sum of `dtype` over `axes` may have more than `longest` terms that round.
bool NeedsRuns(DataType dtype, const std::vector<te::Axis>& axes, int64_t longest);

/// Gets the axes of one run, and the values of the whole sum's axes in terms of them.
using RunBody = std::function<void(const std::vector<te::Axis>& axes, const tir::VarMap& point)>;

/// Loops over runs of at most `longest` terms, in order.
void ForEachRun(tir::Builder& code, const std::vector<te::Axis>& axes, int64_t longest,
                const RunBody& body);

}  // namespace tvm::kernels::cpu
