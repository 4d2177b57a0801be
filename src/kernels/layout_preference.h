#pragma once

#include <optional>
#include <vector>

#include "graph/type.h"
#include "kernels/computation.h"

namespace tvm::kernels {

/// How a kernel would have one of its inputs stored. It is right with any layout, but slower.
struct InputPreference {
  /// The dimension to store innermost.
  std::optional<int> innermost;
  /// Whether that order is worth a copy of the tensor. A border always is.
  bool order_is_worth_a_copy = false;
  /// Only the border of this layout counts.
  graph::Layout border;
};

struct LayoutPreference {
  std::vector<InputPreference> inputs;
  /// The dimension of the output along which the kernel stores vectors, if it has no choice.
  std::optional<int> output_innermost;
};

/// For a computation over logical indices.
LayoutPreference PreferredLayouts(const Computation& computation);

/// The dimension of the output along which `input`'s dimension `dim` runs, if it is read so.
std::optional<int> OutputDimensionAlong(const Computation& computation, int input, int dim);

}  // namespace tvm::kernels
