#include <tvm/runtime/data_type.h>

#include <charconv>

#include "runtime/narrow_type.h"
#include "runtime/public_call.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

constexpr DataType kScalarTypes[] = {DataType::Bool(),    DataType::Int(8),    DataType::Int(16),
                                     DataType::Int(32),   DataType::Int(64),   DataType::UInt(8),
                                     DataType::UInt(16),  DataType::UInt(32),  DataType::UInt(64),
                                     DataType::Float(16), DataType::Float(32), DataType::Float(64),
                                     DataType::BFloat(16)};

std::string ScalarName(DataType type) {
  if (IsNarrow(type)) return std::string(NarrowName(type));
  const std::string bits = std::to_string(type.bits());
  switch (type.code()) {
    case DataType::kInt:
      return "int" + bits;
    case DataType::kUInt:
      return "uint" + bits;
    case DataType::kFloat:
      return "float" + bits;
    case DataType::kBFloat:
      return "bfloat" + bits;
    case DataType::kBool:
      return "bool";
    case DataType::kHandle:
      return "handle";
  }
  return Text("dlpack(code=", int{type.code()}, ", bits=", bits, ")");
}

/// The lanes that a suffix such as "x4" asks for, or 0 if it is malformed.
int ParseLanes(std::string_view suffix) {
  if (suffix.empty()) return 1;
  if (suffix.front() != 'x') return 0;
  uint16_t lanes = 0;
  const char* end = suffix.data() + suffix.size();
  return std::from_chars(suffix.data() + 1, end, lanes).ptr == end ? lanes : 0;
}

}  // namespace

DataType DataType::Parse(std::string_view name) {
  if (name == "handle") return Handle();
  if (name == "void") return Void();
  for (const NarrowType& narrow : kNarrowTypes)
    if (narrow.name == name) return narrow.dtype;
  for (DataType scalar : kScalarTypes) {
    const std::string prefix = ScalarName(scalar);
    if (!name.starts_with(prefix)) continue;
    if (int lanes = ParseLanes(name.substr(prefix.size()))) return scalar.with_lanes(lanes);
  }
  ThrowToCaller(
      InvalidInput("unknown data type \"", name, "\". The types are ", Join(kScalarTypes), "."));
}

std::string DataType::ToString() const {
  if (is_void()) return "void";
  return is_scalar() ? ScalarName(*this) : ScalarName(*this) + "x" + std::to_string(lanes());
}

std::ostream& operator<<(std::ostream& stream, DataType type) { return stream << type.ToString(); }

}  // namespace tvm::runtime
