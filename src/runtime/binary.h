#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

// The fields of our binary formats: little-endian numbers with no padding, and strings and lists
// that start with a 64-bit count.

namespace tvm::runtime {

static_assert(std::endian::native == std::endian::little);

class BinaryWriter {
 public:
  template <typename Number>
  void Write(std::type_identity_t<Number> number) {
    static_assert(std::is_arithmetic_v<Number>);
    bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  void WriteCount(size_t count) { Write<uint64_t>(count); }
  void WriteString(std::string_view text) {
    WriteCount(text.size());
    bytes_.append(text);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

/// Reads bytes that may be damaged: nothing is read or allocated beyond their end.
class BinaryReader {
 public:
  /// `subject` names the bytes in errors.
  BinaryReader(std::string_view bytes, std::string subject)
      : rest_(bytes), subject_(std::move(subject)) {}

  template <typename Number>
  Number Read() {
    static_assert(std::is_arithmetic_v<Number> && !std::is_same_v<Number, bool>);
    Number number{};
    std::memcpy(&number, ReadBytes(sizeof number).data(), sizeof number);
    return number;
  }
  /// The length of a list whose items each take at least one byte.
  size_t ReadCount();
  std::string ReadString() { return std::string(ReadBytes(Read<uint64_t>())); }
  std::string_view ReadBytes(uint64_t size);

  bool at_end() const { return rest_.empty(); }
  /// Throws that the subject is damaged, for that reason.
  [[noreturn]] void Fail(std::string_view reason) const;

 private:
  std::string_view rest_;
  std::string subject_;
};

}  // namespace tvm::runtime
