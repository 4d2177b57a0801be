#pragma once

#include <tvm/runtime/packed_func.h>

#include <vector>

#include "runtime/model/program.h"

// A host function's inputs and outputs, as its callers meet them.

namespace tvm::runtime {

void CheckInputCount(const HostFunction& function, size_t count);

/// Throws unless `value` is a tensor with the dtype, rank and fixed dimensions of `input`, on
/// `device` or the host. The symbolic dimensions are for the function's own code to check.
void CheckInput(const HostFunction& function, const TensorInfo& input, const Value& value,
                Device device);

/// [name, dtype, shape] for each tensor. A dimension is an integer, or the text of its symbol.
Array DescribeTensors(const HostFunction& function, const std::vector<TensorInfo>& tensors);

/// As "[batch, 3]".
std::string ShapeText(const HostFunction& function, const TensorInfo& tensor);
/// The names, quoted, for a message.
std::string NamesText(const std::vector<TensorInfo>& tensors);

}  // namespace tvm::runtime
