#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "tir/expr.h"

// Calls that leave the generated code. Each is a `Call` of scalars whose type does not follow from
// its arguments, with an operation that is numbered after those of `Intrinsic`.

namespace tvm::tir {

constexpr Intrinsic NextIntrinsic(Intrinsic op) { return Intrinsic{static_cast<int>(op) + 1}; }

/// (name, arguments...): the C function of that name, which returns the call's type or void. It may
/// touch any buffer whose address it is given.
inline constexpr Intrinsic kCallExtern = NextIntrinsic(Intrinsic::kAddressOf);
/// The same, for a function with no effects, which may be called more or less often than written.
inline constexpr Intrinsic kCallPureExtern = NextIntrinsic(kCallExtern);
/// (name, arguments...): the packed function that is registered under that name when the call runs.
/// Gives its integer result as an int32, or 0 if it has none. If it throws, the function fails.
inline constexpr Intrinsic kCallPacked = NextIntrinsic(kCallPureExtern);
/// (address_of(first element), is_written, extents...): a dense tensor, as a handle. It is only
/// ever an argument of `kCallPacked`, and `is_written` is a constant.
inline constexpr Intrinsic kPackedTensor = NextIntrinsic(kCallPacked);

inline constexpr Intrinsic kLastIntrinsic = kPackedTensor;

constexpr bool IsExternal(Intrinsic op) { return op >= kCallExtern; }

constexpr std::string_view NameOfExternal(Intrinsic op) {
  constexpr std::array kNames{"call_extern", "call_pure_extern", "call_packed", "packed_tensor"};
  return kNames.at(static_cast<size_t>(op) - static_cast<size_t>(kCallExtern));
}

/// Null, unless `expr` is a call of `op`.
inline const Call* AsCallOf(const Expr& expr, Intrinsic op) {
  const auto* call = expr.As<Call>();
  return call != nullptr && call->op == op ? call : nullptr;
}

/// Whether the arguments have the form that is described above.
inline bool IsValidExternal(const Call& call) {
  const std::vector<Expr>& args = call.args;
  const auto is_scalar = [](const Expr& arg) { return arg.defined() && arg.dtype().is_scalar(); };
  if (args.empty() || call.dtype.lanes() > 1 || !std::all_of(args.begin(), args.end(), is_scalar))
    return false;
  if (call.op != kPackedTensor) {
    return args[0].As<StringImm>() != nullptr &&
           (call.op != kCallPacked || call.dtype == DataType::Int(32));
  }
  const auto is_integer = [](const Expr& arg) { return arg.dtype().is_integer(); };
  return call.dtype.is_handle() && args.size() >= 2 &&
         AsCallOf(args[0], Intrinsic::kAddressOf) != nullptr && args[1].As<IntImm>() != nullptr &&
         std::all_of(args.begin() + 2, args.end(), is_integer);
}

}  // namespace tvm::tir
