#include "codegen/math_library.h"

#include <map>

#include "support/error.h"

namespace tvm::codegen {

std::string MathFunctionName(tir::Intrinsic op, DataType dtype) {
  using enum tir::Intrinsic;
  static const std::map<tir::Intrinsic, std::string> kNames = {
      {kAbs, "fabs"},    {kFloor, "floor"}, {kCeil, "ceil"}, {kTrunc, "trunc"}, {kRound, "rint"},
      {kSqrt, "sqrt"},   {kExp, "exp"},     {kLog, "log"},   {kTanh, "tanh"},   {kErf, "erf"},
      {kPow, "pow"},     {kSin, "sin"},     {kCos, "cos"},   {kTan, "tan"},     {kAsin, "asin"},
      {kAcos, "acos"},   {kAtan, "atan"},   {kSinh, "sinh"}, {kCosh, "cosh"},   {kAsinh, "asinh"},
      {kAcosh, "acosh"}, {kAtanh, "atanh"}};
  auto name = kNames.find(op);
  if (name == kNames.end() || !dtype.is_floating() || dtype.bits() < 32) {
    throw InternalError("intrinsic ", static_cast<int>(op), " of ", dtype, " was not lowered");
  }
  return name->second + (dtype.bits() == 32 ? "f" : "");
}

}  // namespace tvm::codegen
