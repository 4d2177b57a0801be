#pragma once

#include <string_view>

#include "graph/operator.h"

// The operators, by name. Each family's file documents its own. Axes in attributes are never
// negative, and elementwise operators broadcast as NumPy does. These are the ones that passes know:
//
//   add subtract multiply divide power maximum minimum negative     (a, b) or (x)
//   exp log sqrt tanh erf sigmoid relu is_nan                       (x)
//   gelu           (x)                  approximate: flag, for the tanh form
//   where          (condition, a, b)
//   cast           (x)                  dtype
//   reshape        (x)                  shape: Exprs; also for flatten, squeeze and unsqueeze
//   transpose      (x)                  axes: Ints
//   broadcast_to   (x)                  shape: Exprs
//   slice          (x)                  begins, extents, steps: Exprs, one for each axis
//   concat         (x...)               axis
//   take           (x, indices)         axis
//   sum mean max min prod  (x)          axes: Ints, keepdims: flag
//   matmul         (a, b)               as NumPy's; Gemm is transposes, this, multiply and add
//   conv           (x, weight)          strides, dilations: Ints; pads: Exprs, the beginnings and
//                                       then the ends; groups. Channels first; a bias is an add
//   batch_norm     (x, scale, bias, mean, variance)    epsilon: double
//   layer_norm     (x, scale, bias)     axis: the first normalized one; epsilon: double
//   softmax        (x)                  axis
//   attention      (query [..., queries, depth], key [..., keys, depth], value [..., keys, width],
//                  and perhaps a bias, and then `kept`, which broadcast to [..., queries, keys])
//                                       scale: double; zero_nan_rows: flag
//                  softmax(query key^T * scale + bias) value, where a score that is not kept is
//                  the bias alone. All three have the same leading dimensions. With the flag, a
//                  row whose softmax is NaN gives zeros.

namespace tvm::ops {

/// Throws if there is no such operator.
const graph::Operator& Get(std::string_view name);

}  // namespace tvm::ops
