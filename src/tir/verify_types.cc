#include <algorithm>
#include <cmath>

#include "support/error.h"
#include "tir/op.h"
#include "tir/operand.h"
#include "tir/verifier.h"

namespace tvm::tir {
namespace {

bool Has(const Expr& expr, DataType dtype) { return expr.defined() && expr.dtype() == dtype; }

bool AllHave(const std::vector<Expr>& exprs, DataType dtype) {
  return std::all_of(exprs.begin(), exprs.end(), [&](const Expr& e) { return Has(e, dtype); });
}

bool IsCondition(const Expr& expr, int lanes = 1) {
  return Has(expr, DataType::Bool()) || Has(expr, DataType::Bool(lanes));
}

bool IsAccess(DataType dtype, const Buffer& buffer, const std::vector<Expr>& indices,
              const Expr& mask) {
  if (!buffer.defined() || (indices.size() != buffer->shape.size() && indices.size() != 1)) {
    return false;
  }
  int lanes = 1;
  for (const Expr& index : indices) {
    if (!index.defined() || !index.dtype().is_integer()) return false;
    if (!index.dtype().is_scalar() && index.dtype().lanes() != dtype.lanes()) return false;
    lanes = std::max(lanes, index.dtype().lanes());
  }
  return dtype == buffer->dtype.with_lanes(lanes) &&
         (!mask.defined() || Has(mask, DataType::Bool(lanes)));
}

bool IsValid(const IntImm& node) {
  return node.dtype.is_scalar() && !node.dtype.is_floating() &&
         WrapTo(node.dtype, node.value) == node.value;
}

bool IsValid(const FloatImm& node) {
  return node.dtype.is_scalar() && node.dtype.is_floating() &&
         (std::isnan(node.value) || RoundTo(node.dtype, node.value) == node.value);
}

bool IsValid(const StringImm& node) { return node.dtype.is_handle(); }
bool IsValid(const Variable& node) { return !node.dtype.is_void(); }

bool IsValid(const Cast& node) {
  return node.value.defined() && node.value.dtype().lanes() == node.dtype.lanes();
}

bool IsValid(const Binary& node) {
  if (!node.a.defined()) return false;
  const DataType dtype = node.a.dtype();
  return Has(node.b, dtype) && Accepts(node.op, dtype) &&
         node.dtype == (IsComparison(node.op) ? DataType::Bool(dtype.lanes()) : dtype);
}

bool IsValid(const Select& node) {
  return IsCondition(node.condition, node.dtype.lanes()) &&
         AllHave({node.true_value, node.false_value}, node.dtype);
}

bool IsValid(const Load& node) {
  return IsAccess(node.dtype, node.buffer, node.indices, node.mask);
}

bool IsValid(const Ramp& node) {
  return node.dtype.is_integer() && AllHave({node.base, node.stride}, node.dtype.element_of());
}

bool IsValid(const Broadcast& node) { return Has(node.value, node.dtype.element_of()); }

bool IsValidExternal(const Call& call) {
  const std::vector<Expr>& args = call.args;
  const auto is_scalar = [](const Expr& arg) { return arg.defined() && arg.dtype().is_scalar(); };
  if (args.empty() || call.dtype.lanes() > 1 || !std::all_of(args.begin(), args.end(), is_scalar))
    return false;
  if (call.op != Intrinsic::kPackedTensor) {
    return args[0].As<StringImm>() != nullptr &&
           (call.op != Intrinsic::kCallPacked || call.dtype == DataType::Int(32));
  }
  const auto is_integer = [](const Expr& arg) { return arg.dtype().is_integer(); };
  return call.dtype.is_handle() && args.size() >= 2 &&
         AsCallOf(args[0], Intrinsic::kAddressOf) != nullptr && args[1].As<IntImm>() != nullptr &&
         std::all_of(args.begin() + 2, args.end(), is_integer);
}

bool IsValid(const Call& node) {
  if (IsExternal(node.op)) return IsValidExternal(node);
  const std::vector<Expr>& args = node.args;
  if (!HasArity(node.op, args.size()) || !args[0].defined()) return false;
  const bool names_element = args[0].As<Load>() != nullptr;
  switch (node.op) {
    case Intrinsic::kAbs:
      return AllHave(args, node.dtype);
    case Intrinsic::kDotHalves:
    case Intrinsic::kDotBytes:
    case Intrinsic::kDotMixedBytes:
    case Intrinsic::kDotSmallBytes:
      return node.dtype.element_of() == DataType::Int(32) && AllHave(args, node.dtype);
    case Intrinsic::kReinterpret:
      return args[0].dtype().bits() == node.dtype.bits() &&
             args[0].dtype().lanes() == node.dtype.lanes();
    case Intrinsic::kIfThenElse:
      return IsCondition(args[0], node.dtype.lanes()) && AllHave({args[1], args[2]}, node.dtype);
    case Intrinsic::kLoadOr:
      return names_element && AllHave(args, node.dtype);
    case Intrinsic::kCheckedIndex:
      return node.dtype.is_int() && AllHave(args, node.dtype);
    case Intrinsic::kPrefetch:
      return names_element;
    case Intrinsic::kAddressOf:
      return names_element && args[0].dtype().is_scalar() && node.dtype.is_handle();
    default:
      return node.dtype.is_floating() && AllHave(args, node.dtype);
  }
}

bool IsValid(const Let& node) {
  return node.var.defined() && Has(node.value, node.var.dtype()) && Has(node.body, node.dtype);
}

bool IsValid(const Buffer& buffer) {
  return buffer.defined() && buffer->dtype.is_scalar() && AllHave(buffer->shape, kIndexType);
}

bool IsValid(const Store& node) {
  return node.value.defined() && IsAccess(node.value.dtype(), node.buffer, node.indices, node.mask);
}

bool IsValid(const Sequence& node) {
  return std::all_of(node.stmts.begin(), node.stmts.end(),
                     [](const Stmt& stmt) { return stmt.defined(); });
}

bool IsValid(const For& node) {
  const bool needs_constant = node.kind == ForKind::kVectorized || node.kind == ForKind::kUnrolled;
  const bool is_narrowed = AllHave({node.var, node.min, node.extent}, DataType::Int(32));
  return (is_narrowed || AllHave({node.var, node.min, node.extent}, kIndexType)) &&
         node.body.defined() && (!needs_constant || AsInt(node.extent));
}

bool IsValid(const While& node) { return IsCondition(node.condition) && node.body.defined(); }
bool IsValid(const If& node) { return IsCondition(node.condition) && node.then_case.defined(); }

bool IsValid(const Bind& node) {
  return node.var.defined() && Has(node.value, node.var.dtype()) && node.body.defined();
}

bool IsValid(const Allocate& node) { return IsValid(node.buffer) && node.body.defined(); }

bool IsValid(const View& node) {
  return IsValid(node.buffer) && Has(node.address, DataType::Handle()) && node.body.defined();
}

bool IsValid(const Evaluate& node) { return node.value.defined(); }
bool IsValid(const Assert& node) { return IsCondition(node.condition); }

bool IsValid(const Block& node) {
  return IsCondition(node.predicate) && node.body.defined() &&
         std::all_of(node.iters.begin(), node.iters.end(), [](const IterVar& iter) {
           return AllHave({iter.var, iter.extent, iter.value}, kIndexType);
         });
}

bool IsValid(const Tile& node) {
  return node.body.defined() && node.stages >= 1 &&
         std::all_of(node.layout.begin(), node.layout.end(), [](const TileAxis& axis) {
           return axis.groups >= 1 && axis.lanes >= 1 && axis.run >= 1;
         });
}

bool IsValid(const Instruction& node) {
  return std::all_of(node.args.begin(), node.args.end(), std::mem_fn(&Expr::defined));
}

template <typename H>
void VerifyNode(const H& handle) {
  handle.Visit([&]<typename Node>(const Node& node) {
    if (IsValid(node)) return;
    throw InternalError("the types, ranks or parts of this ", Node::kName, " do not fit: ", handle);
  });
}

}  // namespace

bool HasValidTypes(const Call& call) { return IsValid(call); }

void VerifyTypes(const Expr& expr) { VerifyNode(expr); }

void VerifyTypes(const Stmt& stmt) { VerifyNode(stmt); }

}  // namespace tvm::tir
