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
  static constexpr std::array kNames{
      "fabs",         "floor",   "ceil",          "trunc",    "nearbyint", "sqrt",
      "exp",          "log",     "tanh",          "erf",      "pow",       "sin",
      "cos",          "tan",     "asin",          "acos",     "atan",      "sinh",
      "cosh",         "asinh",   "acosh",         "atanh",    "fma",       "reinterpret",
      "if_then_else", "load_or", "checked_index", "prefetch", "address_of"};
  static_assert(kNames.size() == static_cast<size_t>(Intrinsic::kAddressOf) + 1);
  return kNames.at(static_cast<size_t>(op));
}

std::string_view NameOf(ForKind kind) {
  static constexpr std::array kNames{"serial", "parallel", "vectorized", "unroll"};
  return kNames.at(static_cast<size_t>(kind));
}

std::string_view NameOf(IterKind kind) { return kind == IterKind::kSpatial ? "spatial" : "reduce"; }

std::string_view NameOf(Scope scope) { return scope == Scope::kGlobal ? "global" : "local"; }

std::string_view NameOf(ErrorKind kind) {
  static constexpr std::array kNames{"InvalidInputError", "UnsupportedError", "DeviceError",
                                     "InternalError"};
  return kNames.at(static_cast<size_t>(kind));
}

}  // namespace tvm::tir
