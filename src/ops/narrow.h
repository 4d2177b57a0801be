#pragma once

#include <vector>

#include "graph/builder.h"

// A graph's values may have the types of runtime/narrow_type.h, but no definition ever sees one:
// it gets a uint8 view of the same storage, which holds the codes.

namespace tvm::ops {

/// As `Builder::EmitAll`, for inputs that may be narrow. Operators that only move elements move
/// their codes. Any other but `convert` and `bitcast` throws.
std::vector<graph::Value> EmitOnAnyType(graph::Builder& builder, const graph::Operator& op,
                                        std::vector<graph::Value> inputs,
                                        graph::Attributes attributes);

}  // namespace tvm::ops
