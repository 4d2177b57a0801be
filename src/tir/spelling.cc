#include "tir/spelling.h"

#include <array>

namespace tvm::tir {

std::string_view NameOf(BinaryOp op) {
  static constexpr std::array kNames{
      "Add",      "Sub",         "Mul",        "Div",         "truncmod",   "floordiv",
      "floormod", "min",         "max",        "EQ",          "NE",         "LT",
      "LE",       "bitwise_and", "bitwise_or", "bitwise_xor", "shift_left", "shift_right"};
  static_assert(kNames.size() == kBinaryOpCount);
  return kNames.at(static_cast<size_t>(op));
}

std::string_view NameOf(Intrinsic op) {
  static constexpr std::array kNames{"fabs",
                                     "floor",
                                     "ceil",
                                     "trunc",
                                     "nearbyint",
                                     "sqrt",
                                     "exp",
                                     "log",
                                     "tanh",
                                     "erf",
                                     "pow",
                                     "sin",
                                     "cos",
                                     "tan",
                                     "asin",
                                     "acos",
                                     "atan",
                                     "sinh",
                                     "cosh",
                                     "asinh",
                                     "acosh",
                                     "atanh",
                                     "fma",
                                     "dot_halves",
                                     "dot_bytes",
                                     "dot_mixed_bytes",
                                     "dot_small_bytes",
                                     "reinterpret",
                                     "if_then_else",
                                     "load_or",
                                     "checked_index",
                                     "prefetch",
                                     "address_of",
                                     "call_extern",
                                     "call_pure_extern",
                                     "call_packed",
                                     "packed_tensor"};
  static_assert(kNames.size() == static_cast<size_t>(Intrinsic::kPackedTensor) + 1);
  return kNames.at(static_cast<size_t>(op));
}

std::string_view NameOf(ForKind kind) {
  static constexpr std::array kNames{"serial",      "parallel",   "vectorized", "unroll",
                                     "blockIdx.x",  "blockIdx.y", "blockIdx.z", "threadIdx.x",
                                     "threadIdx.y", "threadIdx.z"};
  return kNames.at(static_cast<size_t>(kind));
}

std::string_view NameOf(IterKind kind) { return kind == IterKind::kSpatial ? "spatial" : "reduce"; }

std::string_view NameOf(Scope scope) {
  static constexpr std::array kNames{"global", "local", "shared", "local.fragment"};
  return kNames.at(static_cast<size_t>(scope));
}

std::string_view NameOf(TileOp op) {
  static constexpr std::array kNames{"map", "copy", "multiply", "reduce", "pipeline"};
  return kNames.at(static_cast<size_t>(op));
}

std::string_view NameOf(InstructionOp op) {
  static constexpr std::array kNames{"launch",       "barrier",       "shuffle_xor",
                                     "exchange",     "copy_async",    "commit_copies",
                                     "await_copies", "load_matrices", "multiply_matrices"};
  static_assert(kNames.size() == static_cast<size_t>(InstructionOp::kMultiplyMatrices) + 1);
  return kNames.at(static_cast<size_t>(op));
}

std::string_view NameOf(ErrorKind kind) {
  static constexpr std::array kNames{"InvalidInputError", "UnsupportedError", "DeviceError",
                                     "InternalError"};
  return kNames.at(static_cast<size_t>(kind));
}

}  // namespace tvm::tir
