#include "codegen/math_library.h"
#include "codegen/source/c_writer.h"
#include "support/text.h"

namespace tvm::codegen {

using tir::Intrinsic;

std::string CWriter::Spell(const tir::Call& call) {
  if (call.op == tir::Intrinsic::kCallExtern) return CallExternal(call);
  auto address = [&] {
    const auto* load = call.args[0].As<tir::Load>();
    return "&" +
           LanePlaces(load->buffer, load->indices[0])(load->dtype.is_scalar() ? "" : "[0]", 0);
  };
  switch (call.op) {
    case Intrinsic::kReinterpret:
      return Reinterpreted(call.dtype, call.args[0].dtype(), Value(call.args[0]));
    case Intrinsic::kCheckedIndex:
      return CheckedIndex(call);
    case Intrinsic::kAddressOf:
      return Converted(call.dtype, address());
    case Intrinsic::kPrefetch:  // For reading, to the second level.
      return "__builtin_prefetch(" + address() + ", 0, 2)";
    default:
      return Math(call);
  }
}

std::string CWriter::CallExternal(const tir::Call& call) {
  if (const auto* service = call.args[0].As<tir::StringImm>()) return Called(service->value, call);
  // A variadic call suits any function, and is the only kind that suits printf.
  std::vector<std::string> types;
  for (size_t i = 1; i < call.args.size(); ++i) types.push_back(TypeName(call.args[i].dtype()));
  types.emplace_back(types.empty() ? "void" : "...");
  const std::string returned = call.dtype.is_void() ? "void" : TypeName(call.dtype);
  return Called(Text("((", returned, " (*)(", Join(types), "))", Value(call.args[0]), ")"), call);
}

std::string CWriter::Reinterpreted(DataType to, DataType from, std::string value) {
  value = ToStored(from, value);
  if (to.is_scalar() && (to.is_floating() || from.is_floating())) {
    return Text("((union { ", TypeName(from), " from; ", TypeName(to), " to; }){", value, "}).to");
  }
  return FromStored(to, Converted(StoredType(to), value));
}

std::string CWriter::Math(const tir::Call& call) {
  DataType dtype = call.dtype;
  std::vector<std::string> operands;
  for (const tir::Expr& operand : call.args) {
    operands.push_back(call.op == Intrinsic::kMulAdd ? Value(operand) : Atom(operand));
  }
  if (call.op == Intrinsic::kMulAdd)
    return Text("(", operands[0], " * ", operands[1], " + ", operands[2], ")");
  if (call.op == Intrinsic::kAbs && dtype.is_floating() && !dtype.is_scalar()) {
    std::string magnitude =
        Text(Converted(MaskType(dtype), operands[0]), " & INT", dtype.bits(), "_MAX");
    return Converted(dtype, "(" + magnitude + ")");
  }
  return ByLane(dtype, [&](const std::string& at, int) {
    std::string lanes = Join(operands, at + ", ") + at;
    if (dtype.is_floating())
      return Text("__builtin_", MathFunctionName(call.op, dtype), "(", lanes, ")");
    return Converted(dtype.element_of(), Text("(", lanes, " < 0 ? -", lanes, " : ", lanes, ")"));
  });
}

std::string CWriter::CheckedIndex(const tir::Call& call) {
  std::string index = Atom(call.args[0]);
  std::string extent = Atom(call.args[1]);
  std::string position =
      Declare(call.dtype, "position", Text(index, " < 0 ? ", index, " + ", extent, " : ", index));
  FailIf(Text("(uint64_t)", position, " >= (uint64_t)", extent), [&] {
    RaiseError(ErrorKind::kInvalidInput, kBadIndexMessage, {index, extent});
  });
  return position;
}

}  // namespace tvm::codegen
