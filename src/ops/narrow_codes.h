#pragma once

#include <string>

#include "tir/expr.h"

// Between numbers and the uint8 codes of the narrow types, by integer arithmetic.

namespace tvm::ops {

/// The attributes of the operator `convert`.
struct Encoding {
  DataType dtype;
  bool saturates;
  std::string round_mode;
};

/// The code for a number of any ordinary type. A float is rounded only once.
tir::Expr Encoded(const Encoding& encoding, const tir::Expr& number);
/// The number that a code of `dtype` stands for, as an int32 or a float32.
tir::Expr Decoded(DataType dtype, const tir::Expr& code);

}  // namespace tvm::ops
