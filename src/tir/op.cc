#include "tir/op.h"

#include <algorithm>

#include "support/error.h"
#include "tir/operand.h"
#include "tir/spelling.h"

namespace tvm::tir {
namespace {

/// A conversion applies lane by lane, so either side may supply the number of lanes.
DataType MatchLanes(std::string_view operation, DataType dtype, Expr& value) {
  RequireDefined(operation, value);
  const int lanes = std::max(dtype.lanes(), value.dtype().lanes());
  value = MakeBroadcast(std::move(value), lanes);
  return dtype.with_lanes(lanes);
}

/// Gives both values one type, with at least the lanes of `condition`.
DataType ConformBranches(std::string_view operation, const Expr& condition, Expr& a, Expr& b) {
  RequireDefined(operation, condition);
  DataType dtype = CommonType(operation, a, b);
  dtype = dtype.with_lanes(std::max(dtype.lanes(), condition.dtype().lanes()));
  a = Conform(operation, dtype, std::move(a));
  b = Conform(operation, dtype, std::move(b));
  return dtype;
}

Expr MakeMath(Intrinsic op, std::vector<Expr> args) {
  DataType dtype = args[0].dtype();
  int lanes = 1;
  for (const Expr& arg : args) {
    if (arg.dtype().is_floating()) dtype = arg.dtype();
    lanes = std::max(lanes, arg.dtype().lanes());
  }
  dtype = dtype.with_lanes(lanes);
  if (dtype.is_integer() && op == Intrinsic::kMulAdd) return args[0] * args[1] + args[2];
  if (dtype.is_integer() && op > Intrinsic::kAbs && op <= Intrinsic::kRound) return args[0];
  if (dtype.is_uint() && op == Intrinsic::kAbs) return args[0];
  const bool applies = IsDot(op) ? dtype.element_of() == DataType::Int(32)
                                 : dtype.is_floating() || (dtype.is_int() && op == Intrinsic::kAbs);
  if (!applies) throw InternalError(NameOf(op), " does not apply to ", dtype, ": ", args[0]);

  std::vector<Scalar> values;
  for (Expr& arg : args) {
    arg = Conform(NameOf(op), dtype, std::move(arg));
    if (const std::optional<Scalar> value = AsScalar(arg)) values.push_back(*value);
  }
  if (values.size() == args.size()) return FromScalar(dtype, ApplyMath(op, dtype, values));
  return Call{{dtype}, op, std::move(args)};
}

Expr MakeCheckedIndex(Expr index, Expr extent) {
  if (!index.dtype().is_integer()) throw InternalError("the index ", index, " is no integer");
  // A huge unsigned index must stay out of range, rather than count from the end.
  if (index.dtype().element_of() == DataType::UInt(64)) {
    index = Min(std::move(index), std::numeric_limits<int64_t>::max());
  }
  const DataType dtype =
      kIndexType.with_lanes(std::max(index.dtype().lanes(), extent.dtype().lanes()));
  index = CastTo(dtype, std::move(index));
  extent = CastTo(dtype, std::move(extent));
  const std::optional<int64_t> value = AsInt(index);
  const std::optional<int64_t> size = AsInt(extent);
  if (value && size && *value < *size && *value >= -*size) {
    return IntConst(dtype, *value < 0 ? *value + *size : *value);
  }
  return Call{{dtype}, Intrinsic::kCheckedIndex, {std::move(index), std::move(extent)}};
}

/// An intrinsic whose first argument names an element.
Expr MakeElementCall(Intrinsic op, std::vector<Expr> args) {
  const auto* load = args[0].As<Load>();
  if (load == nullptr) throw InternalError(NameOf(op), " needs a load, not ", args[0]);
  if (op == Intrinsic::kPrefetch) return Call{{DataType::Void()}, op, std::move(args)};
  if (op == Intrinsic::kAddressOf) return Call{{DataType::Handle()}, op, std::move(args)};
  args[1] = Conform(NameOf(op), load->dtype, std::move(args[1]));
  return Call{{load->dtype}, op, std::move(args)};
}

}  // namespace

Expr CastTo(DataType dtype, Expr value) {
  dtype = MatchLanes("a cast", dtype, value);
  const DataType from = value.dtype();
  if (from == dtype) return value;
  if (from.code() == DataType::kHandle || dtype.code() == DataType::kHandle) {
    throw InternalError("cannot cast ", value, " from ", from, " to ", dtype);
  }
  if (const auto known = AsScalar(value)) return FromScalar(dtype, ApplyCast(dtype, from, *known));
  return Cast{{dtype}, std::move(value)};
}

Expr Reinterpret(DataType dtype, Expr value) {
  dtype = MatchLanes("reinterpret", dtype, value);
  const DataType from = value.dtype();
  if (from == dtype) return value;
  if (from.bits() != dtype.bits()) {
    throw InternalError("cannot reinterpret ", value, " from ", from, " to ", dtype);
  }
  if (const auto known = AsScalar(value); known && !dtype.is_handle()) {
    return FromScalar(dtype, FromBits(dtype, ToBits(from, *known)));
  }
  return Call{{dtype}, Intrinsic::kReinterpret, {std::move(value)}};
}

Expr MakeSelect(Expr condition, Expr true_value, Expr false_value) {
  const DataType dtype = ConformBranches("Select", condition, true_value, false_value);
  condition = Conform("Select", DataType::Bool(dtype.lanes()), std::move(condition));
  if (const auto known = AsInt(condition)) return *known != 0 ? true_value : false_value;
  if (true_value.same_as(false_value)) return true_value;
  return Select{{dtype}, std::move(condition), std::move(true_value), std::move(false_value)};
}

Expr IfThenElse(Expr condition, Expr true_value, Expr false_value) {
  const DataType dtype = ConformBranches("if_then_else", condition, true_value, false_value);
  const int lanes = condition.dtype().is_scalar() ? 1 : dtype.lanes();
  condition = Conform("if_then_else", DataType::Bool(lanes), std::move(condition));
  if (const auto known = AsInt(condition)) return *known != 0 ? true_value : false_value;
  return Call{{dtype},
              Intrinsic::kIfThenElse,
              {std::move(condition), std::move(true_value), std::move(false_value)}};
}

Expr MakeLoad(Buffer buffer, std::vector<Expr> indices, Expr mask) {
  if (!buffer.defined()) throw InternalError("an access has no buffer");
  if (indices.size() != buffer->shape.size() && indices.size() != 1) {
    throw InternalError(buffer->name, " has the shape ", ListText(buffer->shape),
                        ", but is given the indices ", ListText(indices));
  }
  int lanes = 1;
  for (const Expr& index : indices) {
    RequireDefined("an access", index);
    const DataType dtype = index.dtype();
    if (!dtype.is_integer() || (lanes > 1 && !dtype.is_scalar() && dtype.lanes() != lanes)) {
      throw InternalError("the index ", index, " into ", buffer->name, " is ", dtype);
    }
    lanes = std::max(lanes, dtype.lanes());
  }
  if (mask.defined()) {
    if (lanes == 1 && !indices.empty()) {
      lanes = mask.dtype().lanes();
      indices.back() = MakeBroadcast(std::move(indices.back()), lanes);
    }
    mask = IsInt(mask, 1) ? Expr() : Conform("a mask", DataType::Bool(lanes), std::move(mask));
  }
  const DataType dtype = buffer->dtype.with_lanes(lanes);
  return Load{{dtype}, std::move(buffer), std::move(indices), std::move(mask)};
}

Expr MakeRamp(Expr base, Expr stride, int lanes) {
  const DataType dtype = CommonType("Ramp", base, stride);
  if (!dtype.is_scalar() || !dtype.is_integer() || lanes < 1) {
    throw InternalError("there is no ramp of ", lanes, " lanes of ", dtype);
  }
  base = Conform("Ramp", dtype, std::move(base));
  stride = Conform("Ramp", dtype, std::move(stride));
  if (lanes == 1 || IsInt(stride, 0)) return MakeBroadcast(std::move(base), lanes);
  return Ramp{{dtype.with_lanes(lanes)}, std::move(base), std::move(stride)};
}

Expr MakeBroadcast(Expr value, int lanes) {
  RequireDefined("Broadcast", value);
  const DataType dtype = value.dtype();
  if (dtype.lanes() == lanes) return value;
  if (!dtype.is_scalar() || lanes < 1) {
    throw InternalError("cannot broadcast ", value, " from ", dtype, " to ", lanes, " lanes");
  }
  return Broadcast{{dtype.with_lanes(lanes)}, std::move(value)};
}

Expr MakeLet(Var var, Expr value, Expr body) {
  RequireDefined("Let", var);
  RequireDefined("Let", body);
  value = Conform("Let", var.dtype(), std::move(value));
  return Let{{body.dtype()}, std::move(var), std::move(value), std::move(body)};
}

Expr MakeCall(Intrinsic op, std::vector<Expr> args) {
  if (!HasArity(op, args.size()) || op == Intrinsic::kReinterpret) {
    throw InternalError("cannot call ", NameOf(op), " on ", ListText(args));
  }
  for (const Expr& arg : args) RequireDefined(NameOf(op), arg);
  if (IsMath(op)) return MakeMath(op, std::move(args));
  if (op == Intrinsic::kIfThenElse) return IfThenElse(args[0], args[1], args[2]);
  if (op == Intrinsic::kCheckedIndex) return MakeCheckedIndex(args[0], args[1]);
  return MakeElementCall(op, std::move(args));
}

Expr MulAdd(Expr a, Expr b, Expr c) {
  return MakeCall(Intrinsic::kMulAdd, {std::move(a), std::move(b), std::move(c)});
}

}  // namespace tvm::tir
