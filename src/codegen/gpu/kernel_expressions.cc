#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "codegen/gpu/kernel_writer.h"
#include "support/error.h"
#include "tir/op.h"
#include "tir/scalar.h"

// Operands are turned into text one statement at a time, because that writes declarations and C++
// leaves the order of arguments open.

namespace tvm::codegen {

using tir::BinaryOp;
using tir::Intrinsic;

DataType KernelWriter::StoredType(DataType dtype) {
  return IsHalf(dtype) || dtype.is_bool() ? DataType::UInt(dtype.bits()) : dtype;
}

std::string KernelWriter::TypeName(DataType dtype) {
  if (!dtype.is_scalar() || dtype.is_handle()) throw InternalError("a GPU has no type ", dtype);
  if (dtype.is_bool()) return "bool";
  if (dtype.is_floating() && !IsHalf(dtype)) {
    uses_float64_ |= dtype.bits() == 64;
    return dtype.bits() == 64 ? "double" : "float";
  }
  const auto& names = dtype.is_int() ? spelling_.signed_types : spelling_.unsigned_types;
  return names.at(std::countr_zero(static_cast<unsigned>(dtype.bytes())));
}

std::string KernelWriter::ElementTypeName(const tir::Buffer& buffer) {
  return TypeName(StoredType(buffer->dtype));
}

std::string KernelWriter::Operation(const tir::Expr& expr) {
  return expr.Visit([&](const auto& node) -> std::string {
    if constexpr (requires { Spell(node); }) {
      if (expr.dtype().lanes() <= 1) return Spell(node);
    }
    throw InternalError("a GPU has no operation for ", expr);
  });
}

std::string KernelWriter::Spell(const tir::IntImm& constant) {
  DataType dtype = constant.dtype;
  if (dtype.is_bool()) return constant.value != 0 ? "true" : "false";
  if (dtype.bits() < 32) return Converted(dtype, std::to_string(constant.value));
  std::string suffix = dtype.bits() == 64 ? spelling_.int64_suffix : "";
  if (dtype.is_uint()) return std::to_string(static_cast<uint64_t>(constant.value)) + "U" + suffix;
  if (constant.value >= 0) return std::to_string(constant.value) + suffix;
  // The least integer is no negated literal of its own type.
  return tir::IsInt(tir::Lowest(dtype), constant.value)
             ? Text("(", std::to_string(constant.value + 1), suffix, " - 1", suffix, ")")
             : Text("(", std::to_string(constant.value), suffix, ")");
}

std::string KernelWriter::Spell(const tir::FloatImm& constant) {
  DataType dtype = constant.dtype;
  double value = constant.value;
  bool is_single = dtype.bits() == 32;
  uses_float64_ |= !is_single;
  // GLSL has no hexadecimal floats, and no literal for these.
  if (value != 0 &&
      !(is_single ? std::isnormal(static_cast<float>(value)) : std::isnormal(value))) {
    auto bits = static_cast<int64_t>(tir::ToBits(dtype, tir::Scalar::Real(value)));
    return Reinterpreted(dtype, Spell(tir::IntImm{{DataType::UInt(dtype.bits())}, bits}));
  }
  int digits = is_single ? std::numeric_limits<float>::max_digits10
                         : std::numeric_limits<double>::max_digits10;
  char buffer[32];
  std::string text(
      buffer,
      std::to_chars(buffer, std::end(buffer), value, std::chars_format::general, digits).ptr);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  text += is_single ? "f" : spelling_.float64_suffix;
  return std::signbit(value) ? "(" + text + ")" : text;
}

std::string KernelWriter::Spell(const tir::Cast& cast) {
  if (IsHalf(cast.dtype) || IsHalf(cast.value.dtype())) return HalfCast(cast);
  return Converted(cast.dtype, Value(cast.value));
}

std::string KernelWriter::HalfCast(const tir::Cast& cast) {
  throw InternalError(tir::Expr(cast), " was not expanded");
}

std::string KernelWriter::RemainderName(DataType dtype) {
  throw InternalError("a remainder of ", dtype, " was not expanded");
}

std::string KernelWriter::Logic(const tir::Binary& binary, const std::string& a,
                                const std::string& b) {
  switch (binary.op) {
    case BinaryOp::kAnd:
      return "(" + a + " && " + b + ")";
    case BinaryOp::kOr:
      return "(" + a + " || " + b + ")";
    case BinaryOp::kEqual:
      return Infix(BinaryOp::kEqual, a, b);
    case BinaryOp::kXor:
    case BinaryOp::kNotEqual:
      return b == "true" ? "(!" + a + ")" : Infix(BinaryOp::kNotEqual, a, b);
    default:
      constexpr DataType kNumber = DataType::Int(32);
      return Converted(binary.dtype, ScalarBinary(binary.op, kNumber, Converted(kNumber, a),
                                                  Converted(kNumber, b)));
  }
}

std::string KernelWriter::Spell(const tir::Binary& binary) {
  DataType dtype = binary.a.dtype();
  BinaryOp op = binary.op;
  // GLSL's % is undefined on negative numbers.
  bool signed_remainder = op == BinaryOp::kMod && dtype.is_int();
  bool repeats = op == BinaryOp::kMin || op == BinaryOp::kMax || signed_remainder;
  std::string a = repeats ? Atom(binary.a) : Value(binary.a);
  std::string b = repeats ? Atom(binary.b) : Value(binary.b);
  if (dtype.is_bool()) return Logic(binary, a, b);
  if (signed_remainder) return Converted(dtype, Text("(", a, " - ", a, " / ", b, " * ", b, ")"));
  if (op == BinaryOp::kMod && dtype.is_floating()) {
    return Text(RemainderName(dtype), "(", a, ", ", b, ")");
  }
  return ScalarBinary(op, binary.dtype, a, b);
}

std::string KernelWriter::Spell(const tir::Select& select) {
  std::string condition = Value(select.condition);
  std::string true_value = Value(select.true_value);
  std::string chosen =
      Text("(", condition, " ? ", true_value, " : ", Value(select.false_value), ")");
  // In C, choosing between narrow integers may give an int.
  return select.dtype.bits() < 32 && !select.dtype.is_bool() ? Converted(select.dtype, chosen)
                                                             : chosen;
}

std::string KernelWriter::Spell(const tir::Load& load) {
  std::string value = Element({load.buffer, Value(load.indices[0])});
  if (load.mask.defined()) {
    value = Text("(", Value(load.mask), " ? ", value, " : ", Converted(StoredType(load.dtype), "0"),
                 ")");
  }
  return load.dtype.is_bool() ? Converted(load.dtype, value) : value;
}

std::string KernelWriter::SpellReinterpret(DataType to, const tir::Expr& operand) {
  DataType from = operand.dtype();
  DataType bits = DataType::UInt(to.bits());
  std::string value = Value(operand);
  if (StoredType(from).is_floating()) {
    value = Reinterpreted(bits, value);
  } else if (StoredType(from) != bits || from.is_bool()) {
    value = Converted(bits, value);
  }
  if (StoredType(to).is_floating()) return Reinterpreted(to, value);
  return StoredType(to) != bits || to.is_bool() ? Converted(to, value) : value;
}

std::string KernelWriter::Spell(const tir::Call& call) {
  DataType dtype = call.dtype;
  if (tir::IsExternal(call.op)) return Called(call.args[0].As<tir::StringImm>()->value, call);
  if (call.op == Intrinsic::kReinterpret) return SpellReinterpret(dtype, call.args[0]);
  if (call.op == Intrinsic::kAbs && !dtype.is_floating()) {
    std::string value = Atom(call.args[0]);
    if (!dtype.is_int()) return value;
    DataType natural = DataType::UInt(dtype.bits());
    std::string bits = Converted(natural, value);
    return Converted(
        dtype, Text("(", value, " < 0 ? ", Converted(natural, "0"), " - ", bits, " : ", bits, ")"));
  }
  if (!tir::IsMath(call.op) || !dtype.is_floating()) {
    throw InternalError("a GPU has no operation for ", tir::Expr(call));
  }
  std::vector<std::string> operands;
  for (const tir::Expr& operand : call.args) operands.push_back(Value(operand));
  std::string function = FunctionName(call.op, dtype);
  return function.empty() ? Text("(", operands[0], " * ", operands[1], " + ", operands[2], ")")
                          : Text(function, "(", Join(operands), ")");
}

}  // namespace tvm::codegen
