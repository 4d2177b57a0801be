#include "npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>
#include <string_view>

#include "support/checked.h"

namespace tvm::rtvm {
namespace {

using runtime::NDArray;
using runtime::ShapeTuple;

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
/// The most that version 1 can have. Only arrays of records need more.
constexpr uint32_t kLongestHeader = 0xFFFF;
constexpr size_t kElementAlignment = 64;

struct NumPyType {
  std::string_view code;
  DataType dtype;
};

constexpr NumPyType kNumPyTypes[] = {
    {"b1", DataType::Bool()},    {"i1", DataType::Int(8)},    {"i2", DataType::Int(16)},
    {"i4", DataType::Int(32)},   {"i8", DataType::Int(64)},   {"u1", DataType::UInt(8)},
    {"u2", DataType::UInt(16)},  {"u4", DataType::UInt(32)},  {"u8", DataType::UInt(64)},
    {"f2", DataType::Float(16)}, {"f4", DataType::Float(32)}, {"f8", DataType::Float(64)}};

std::string CodeOf(DataType dtype) {
  for (const NumPyType& type : kNumPyTypes) {
    if (type.dtype == dtype) return std::string(type.code);
  }
  return Text("V", dtype.bytes() * dtype.lanes());
}

/// `description` is a byte order and a code: "<f4".
DataType TypeOf(std::string_view description, DataType wanted) {
  if (description.find_first_of("<>|=") == 0) {
    const std::string_view code = description.substr(1);
    // NumPy names float8_e5m2 as a float.
    if (code == CodeOf(wanted) || (code == "f1" && wanted.ToString() == "float8_e5m2")) {
      return wanted;
    }
    for (const NumPyType& type : kNumPyTypes) {
      if (type.code == code) return type.dtype;
    }
  }
  throw InvalidInput("its elements have NumPy's type '", description, "', but the model takes ",
                     wanted, ".");
}

struct Header {
  std::optional<std::string> description;
  std::optional<bool> is_column_major;
  std::optional<ShapeTuple> shape;
};

/// Reads Python's text for a dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2,)}.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header Parse() {
    Header header;
    Expect(Take("{"));
    ParseItems("}", [&] { ParseEntry(header); });
    Expect(header.description && header.is_column_major && header.shape);
    return header;
  }

 private:
  void ParseEntry(Header& header) {
    const std::string key = ParseString();
    Expect(Take(":"));
    if (key == "descr") {
      if (Take("[")) throw InvalidInput("it is an array of records, which no model takes.");
      header.description = ParseString();
    } else if (key == "fortran_order") {
      header.is_column_major = Take("True");
      Expect(*header.is_column_major || Take("False"));
    } else {
      Expect(key == "shape" && Take("("));
      header.shape.emplace();
      ParseItems(")", [&] { header.shape->push_back(ParseSize()); });
    }
  }

  void ParseItems(std::string_view end, const std::function<void()>& parse_item) {
    while (!Take(end)) {
      parse_item();
      if (!Take(",")) return Expect(Take(end));
    }
  }

  std::string ParseString() {
    const char quote = Take("'") ? '\'' : '"';
    Expect(quote == '\'' || Take("\""));
    const size_t length = rest_.find(quote);
    Expect(length != std::string_view::npos);
    std::string text(rest_.substr(0, length));
    Expect(std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; }));
    rest_.remove_prefix(length + 1);
    return text;
  }

  int64_t ParseSize() {
    SkipSpaces();
    int64_t size = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
    Expect(error == std::errc() && size >= 0);
    rest_.remove_prefix(end - rest_.data());
    return size;
  }

  bool Take(std::string_view token) {
    SkipSpaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void SkipSpaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  static void Expect(bool holds) {
    if (!holds) throw InvalidInput("its header is damaged.");
  }

  std::string_view rest_;
};

/// The row-major form of a tensor whose bytes are in column-major order.
NDArray FromColumnMajor(const NDArray& stored) {
  ShapeTuple strides{1};
  for (const int64_t size : stored.Shape()) strides.push_back(strides.back() * size);
  DLTensor view = *stored.operator->();
  view.strides = strides.data();
  return NDArray::FromExternalDLTensor(view).CopyTo(stored->device);
}

}  // namespace

NDArray ReadNpy(const ReadBytes& read, uint64_t file_size, DataType wanted) {
  uint64_t left = file_size;
  const auto read_header = [&](size_t size) {
    if (size > left) throw InvalidInput("it ends inside its header.");
    std::string bytes(size, '\0');
    read(bytes.data(), size);
    left -= size;
    return bytes;
  };
  if (file_size < kMagic.size() || read_header(kMagic.size()) != kMagic) {
    throw InvalidInput("it is not a NumPy array.");
  }
  const int version = static_cast<uint8_t>(read_header(2)[0]);
  if (version < 1 || version > 3) {
    throw Unsupported("it has version ", version, " of NumPy's format, and rtvm reads 1 to 3.");
  }
  uint32_t length = 0;
  read_header(version == 1 ? 2 : 4).copy(reinterpret_cast<char*>(&length), sizeof length);
  if (length > kLongestHeader) throw InvalidInput("its header is too long.");
  const Header header = HeaderParser(read_header(length)).Parse();

  const DataType dtype = TypeOf(*header.description, wanted);
  const int64_t bytes =
      CheckedMultiply(CheckedProduct(*header.shape), int64_t{dtype.bytes()} * dtype.lanes());
  if (static_cast<uint64_t>(bytes) != left) {
    throw InvalidInput("its shape ", ListText(*header.shape), " and type ", dtype, " need ", bytes,
                       " bytes, but it has ", left, ".");
  }
  const NDArray tensor = NDArray::Empty(*header.shape, dtype);
  auto* data = static_cast<char*>(tensor->data);
  read(data, left);
  if (header.description->starts_with('>')) {
    for (int64_t at = 0; at < bytes; at += dtype.bytes()) {
      std::reverse(data + at, data + at + dtype.bytes());
    }
  }
  // NumPy takes any other byte for true, and kernels only 1.
  if (dtype.is_bool())
    std::transform(data, data + bytes, data, [](char byte) { return byte != 0; });
  return *header.is_column_major ? FromColumnMajor(tensor) : tensor;
}

std::string NpyHeader(const NDArray& tensor) {
  std::string text = Text("{'descr': '<", CodeOf(tensor.DataType()), "', 'fortran_order': False, ",
                          "'shape': (", Join(tensor.Shape()), tensor->ndim == 1 ? "," : "", ")}");
  const size_t prefix = kMagic.size() + 4;
  while ((prefix + text.size() + 1) % kElementAlignment != 0) text += ' ';
  text += '\n';
  const char version_and_length[] = {1, 0, static_cast<char>(text.size()),
                                     static_cast<char>(text.size() >> 8)};
  return std::string(kMagic).append(version_and_length, sizeof version_and_length) + text;
}

}  // namespace tvm::rtvm
