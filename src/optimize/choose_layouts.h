#pragma once

#include <vector>

#include "optimize/group.h"

namespace tvm::optimize {

/// Gives each tensor between two kernels the axis order and border that they prefer, and adds a
/// copy where its producer cannot oblige. What a step without a computation or the caller sees
/// stays dense. A step keeps its `view_offset` only if the layouts allow the view.
std::vector<Step> ChooseLayouts(std::vector<Step> steps, const std::vector<graph::Value>& results);

}  // namespace tvm::optimize
