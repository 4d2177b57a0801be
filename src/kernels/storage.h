#pragma once

#include <optional>
#include <vector>

#include "graph/type.h"
#include "kernels/computation.h"

// From a tensor's logical indices to positions in its storage.

namespace tvm::kernels {

/// The load of `expr`, if `expr` is a `kLoadOr` whose fill is zero.
const tir::Load* AsZeroPaddedLoad(const tir::Expr& expr);

/// A layout whose border holds every element that `load` reads as `axes` run, if that can be shown.
std::optional<graph::Layout> BorderFor(const tir::Load& load, const std::vector<te::Axis>& axes);

/// Whether the border of `layout` is everywhere as wide as that of `needed`.
bool CoversBorder(const graph::Layout& layout, const graph::Layout& needed);
/// Makes it so.
void WidenBorder(graph::Layout& layout, const graph::Layout& needed);

/// The same computation over the flat storage of its inputs and output. Padding becomes a plain
/// load where a border holds it, and a test elsewhere.
Computation ApplyLayouts(const Computation& computation,
                         const std::vector<graph::Layout>& input_layouts,
                         const graph::Layout& output_layout);

}  // namespace tvm::kernels
