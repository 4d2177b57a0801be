#include <bit>
#include <charconv>
#include <cmath>

#include "codegen/source/c_writer.h"
#include "support/error.h"
#include "tir/op.h"

// Operands are turned into text one statement at a time, because that writes declarations and C++
// leaves the order of arguments open.

namespace tvm::codegen {

using tir::BinaryOp;

namespace {

unsigned PaddedLanes(DataType dtype) { return std::bit_ceil(static_cast<unsigned>(dtype.lanes())); }
bool IsPadded(DataType dtype) { return static_cast<int>(PaddedLanes(dtype)) != dtype.lanes(); }

/// The first position of a contiguous access.
std::optional<tir::Expr> ContiguousStart(const tir::Expr& index) {
  const auto* ramp = index.As<tir::Ramp>();
  return ramp && tir::IsInt(ramp->stride, 1) ? std::optional(ramp->base) : std::nullopt;
}

}  // namespace

std::string CWriter::TypeName(DataType dtype) {
  if (IsHalf(dtype)) return TypeName(DataType::UInt(16, dtype.lanes()));
  if (dtype.is_scalar()) {
    if (dtype.is_handle()) return "void*";
    if (dtype.is_bool()) return "_Bool";
    if (dtype.is_floating()) return dtype.bits() == 32 ? "float" : "double";
    return Text(dtype, "_t");
  }
  if (dtype.is_bool()) return TypeName(DataType::UInt(32, dtype.lanes()));
  // The low alignment lets a pointer to an element stand for one to a vector.
  std::string name = Text(dtype.with_lanes(static_cast<int>(PaddedLanes(dtype))), "_t");
  typedefs_.insert(Text(
      "typedef ", TypeName(dtype.element_of()), " ", name, " __attribute__((vector_size(",
      std::to_string(PaddedLanes(dtype) * dtype.bytes()), "), aligned(", dtype.bytes(), ")));\n"));
  return name;
}

std::string CWriter::Operation(const tir::Expr& expr) {
  DataType dtype = expr.dtype();
  if (const auto* text = expr.As<tir::StringImm>()) return Converted(dtype, Quoted(text->value));
  if (const auto* broadcast = expr.As<tir::Broadcast>()) {
    std::string value = Atom(broadcast->value);
    return ByLane(dtype, [&](auto&, int) { return dtype.is_bool() ? "-" + value : value; });
  }
  if (const auto* ramp = expr.As<tir::Ramp>()) {
    std::string base = Atom(ramp->base);
    std::string stride = Atom(ramp->stride);
    return ByLane(dtype, [&](auto&, int lane) { return Text(base, " + ", lane, " * ", stride); });
  }
  if (const auto* select = expr.As<tir::Select>()) {
    std::string condition = Value(select->condition);
    std::string true_value = Value(select->true_value);
    return Selected(dtype, condition, true_value, Value(select->false_value));
  }
  return expr.Visit([&](const auto& node) -> std::string {
    if constexpr (requires { Spell(node); }) return Spell(node);
    throw InternalError("C has no operation for ", expr);
  });
}

std::string CWriter::Spell(const tir::IntImm& constant) {
  if (constant.dtype == tir::kIndexType && constant.value >= 0)
    return std::to_string(constant.value) + "LL";
  bool is_small = constant.value == static_cast<int32_t>(constant.value);
  return Converted(constant.dtype,
                   is_small ? std::to_string(constant.value)
                            : std::to_string(static_cast<uint64_t>(constant.value)) + "ULL");
}

std::string CWriter::Spell(const tir::FloatImm& constant) {
  std::string suffix = constant.dtype.bits() == 32 ? "f" : "";
  std::string magnitude = "__builtin_inf" + suffix + "()";
  if (std::isnan(constant.value)) magnitude = "__builtin_nan" + suffix + "(\"\")";
  if (std::isfinite(constant.value)) {
    char digits[32];
    char* end =
        std::to_chars(digits, std::end(digits), std::abs(constant.value), std::chars_format::hex)
            .ptr;
    magnitude = "0x" + std::string(digits, end) + suffix;
  }
  return std::signbit(constant.value) ? "(-" + magnitude + ")" : magnitude;
}

std::string CWriter::ByLane(DataType dtype, const LaneText& lane_text) {
  if (dtype.is_scalar()) return lane_text("", 0);
  std::vector<std::string> lanes;
  lanes.reserve(dtype.lanes());
  for (int lane = 0; lane < dtype.lanes(); ++lane)
    lanes.push_back(lane_text("[" + std::to_string(lane) + "]", lane));
  return Converted(dtype, "{" + Join(lanes) + "}");
}

std::string CWriter::VectorCast(DataType dtype, const std::string& value) {
  return "__builtin_convertvector(" + value + ", " + TypeName(dtype) + ")";
}

std::string CWriter::ToStored(DataType dtype, const std::string& value) {
  return dtype.is_bool() && !dtype.is_scalar()
             ? VectorCast(StoredType(dtype), "(" + value + " & 1)")
             : value;
}

std::string CWriter::FromStored(DataType dtype, const std::string& value) {
  if (!dtype.is_bool()) return value;
  std::string nonzero = "(" + value + " != 0)";
  return dtype.is_scalar() ? nonzero : VectorCast(dtype, nonzero);
}

std::string CWriter::Selected(DataType dtype, const std::string& condition, const std::string& a,
                              const std::string& b) {
  if (dtype.is_scalar()) return "(" + condition + " ? " + a + " : " + b + ")";
  DataType bits = MaskType(dtype);
  std::string signed_mask = Converted(DataType::Int(32, dtype.lanes()), condition);
  std::string mask = Declare(bits, "mask", VectorCast(bits, signed_mask));
  return Converted(dtype, Text("((", mask, " & ", Converted(bits, a), ") | (~", mask, " & ",
                               Converted(bits, b), "))"));
}

std::string CWriter::Spell(const tir::Cast& cast) {
  std::string value = Value(cast.value);
  if (cast.dtype.is_scalar()) return Converted(cast.dtype, value);
  if (cast.value.dtype().is_bool()) value = "-" + Converted(MaskType(cast.value.dtype()), value);
  return VectorCast(cast.dtype, value);
}

std::string CWriter::Spell(const tir::Binary& binary) {
  DataType dtype = binary.a.dtype();
  BinaryOp op = binary.op;
  bool chooses = op == BinaryOp::kMin || op == BinaryOp::kMax;
  bool divides = op == BinaryOp::kDiv || op == BinaryOp::kMod || op == BinaryOp::kFloorDiv ||
                 op == BinaryOp::kFloorMod;
  std::string a = chooses || divides ? Atom(binary.a) : Value(binary.a);
  std::string b = chooses || divides ? Atom(binary.b) : Value(binary.b);
  if (dtype.is_floating() && op == BinaryOp::kMod) {
    return ByLane(dtype, [&](const std::string& at, int) {
      return Text("__builtin_fmod", dtype.bits() == 32 ? "f(" : "(", a, at, ", ", b, at, ")");
    });
  }
  // Dividing by the padding could trap.
  if (dtype.is_scalar() || (divides && dtype.is_integer() && IsPadded(dtype))) {
    return ByLane(dtype, [&](const std::string& at, int) {
      return ScalarBinary(op, binary.dtype.element_of(), a + at, b + at);
    });
  }
  if (chooses) {
    std::string less = VectorCast(DataType::Bool(dtype.lanes()), Infix(BinaryOp::kLess, a, b));
    return op == BinaryOp::kMin ? Selected(dtype, less, a, b) : Selected(dtype, less, b, a);
  }
  return binary.dtype.is_bool() ? VectorCast(binary.dtype, Infix(op, a, b)) : Infix(op, a, b);
}

std::optional<std::string> CWriter::WholePlace(const tir::Buffer& buffer, const tir::Expr& index) {
  DataType dtype = StoredType(buffer->dtype.with_lanes(index.dtype().lanes()));
  if (dtype.is_scalar()) return NameOf(buffer) + "[" + Value(index) + "]";
  std::optional<tir::Expr> start = ContiguousStart(index);
  if (!start || IsPadded(dtype)) return std::nullopt;
  return Text("(*(", TypeName(dtype), "*)&", NameOf(buffer), "[", Value(*start), "])");
}

CWriter::LaneText CWriter::LanePlaces(const tir::Buffer& buffer, const tir::Expr& index) {
  std::optional<tir::Expr> start = ContiguousStart(index);
  return [name = NameOf(buffer), position = Atom(start.value_or(index)),
          contiguous = start.has_value()](const std::string& at, int lane) {
    return name + "[" + position + (contiguous ? " + " + std::to_string(lane) : at) + "]";
  };
}

std::string CWriter::Spell(const tir::Load& load) {
  if (auto place = load.mask.defined() ? std::nullopt : WholePlace(load.buffer, load.indices[0])) {
    return FromStored(load.dtype, *place);
  }
  std::string mask = load.mask.defined() ? Atom(load.mask) : "";
  LaneText place = LanePlaces(load.buffer, load.indices[0]);
  return FromStored(
      load.dtype, ByLane(StoredType(load.dtype), [&](const std::string& at, int lane) {
        return mask.empty() ? place(at, lane) : "(" + mask + at + " ? " + place(at, lane) + " : 0)";
      }));
}

}  // namespace tvm::codegen
