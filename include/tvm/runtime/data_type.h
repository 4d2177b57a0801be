#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace tvm::runtime {

/// The type of a tensor's elements or of an expression: a kind, a width and a number of lanes.
class DataType {
 public:
  /// DLPack's type codes.
  enum Code : uint8_t { kInt = 0, kUInt = 1, kFloat = 2, kHandle = 3, kBFloat = 4, kBool = 6 };

  /// The type of no value.
  constexpr DataType() = default;
  constexpr DataType(Code code, int bits, int lanes = 1)
      : code_(code), bits_(static_cast<uint8_t>(bits)), lanes_(static_cast<uint16_t>(lanes)) {}
  constexpr explicit DataType(DLDataType type)
      : DataType(static_cast<Code>(type.code), type.bits, type.lanes) {}

  static constexpr DataType Int(int bits, int lanes = 1) { return {kInt, bits, lanes}; }
  static constexpr DataType UInt(int bits, int lanes = 1) { return {kUInt, bits, lanes}; }
  static constexpr DataType Float(int bits, int lanes = 1) { return {kFloat, bits, lanes}; }
  static constexpr DataType BFloat(int bits, int lanes = 1) { return {kBFloat, bits, lanes}; }
  /// Stored as one byte that holds 0 or 1.
  static constexpr DataType Bool(int lanes = 1) { return {kBool, 8, lanes}; }
  static constexpr DataType Handle() { return {kHandle, 64}; }
  static constexpr DataType Void() { return {}; }

  /// Reads a name such as "float32", "bool" or "int8x4". Throws for any other text.
  static DataType Parse(std::string_view name);
  std::string ToString() const;

  constexpr Code code() const { return code_; }
  constexpr int bits() const { return bits_; }
  constexpr int lanes() const { return lanes_; }
  /// The size of one lane.
  constexpr int bytes() const { return (bits_ + 7) / 8; }

  constexpr bool is_int() const { return code_ == kInt; }
  constexpr bool is_uint() const { return code_ == kUInt; }
  constexpr bool is_integer() const { return is_int() || is_uint(); }
  /// True for IEEE types and for bfloat16.
  constexpr bool is_floating() const { return code_ == kFloat || code_ == kBFloat; }
  constexpr bool is_bool() const { return code_ == kBool; }
  constexpr bool is_handle() const { return code_ == kHandle && bits_ != 0; }
  constexpr bool is_void() const { return bits_ == 0; }
  constexpr bool is_scalar() const { return lanes_ == 1; }

  constexpr DataType with_lanes(int lanes) const { return {code_, bits_, lanes}; }
  constexpr DataType element_of() const { return with_lanes(1); }

  constexpr operator DLDataType() const { return {code_, bits_, lanes_}; }  // NOLINT: as upstream
  friend constexpr bool operator==(DataType a, DataType b) {
    return a.code_ == b.code_ && a.bits_ == b.bits_ && a.lanes_ == b.lanes_;
  }
  friend constexpr bool operator!=(DataType a, DataType b) { return !(a == b); }

 private:
  Code code_ = kHandle;
  uint8_t bits_ = 0;
  uint16_t lanes_ = 0;
};

std::ostream& operator<<(std::ostream& stream, DataType type);

}  // namespace tvm::runtime

namespace tvm {
using runtime::DataType;
}  // namespace tvm
