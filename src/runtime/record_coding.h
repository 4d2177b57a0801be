#pragma once

#include <tvm/runtime/data_type.h>

#include <array>
#include <string>
#include <type_traits>
#include <vector>

#include "runtime/binary.h"

// Stores nested records in the forms of binary.h. `Fields::Visit(record, visit)` calls `visit` with
// a record's fields in their stored order, which both directions thus share. A bool or an
// enumerator takes one byte, and a std::array has no count.

namespace tvm::runtime {

template <typename Fields>
struct RecordEncoder {
  template <typename... Values>
  void operator()(const Values&... values) {
    (Write(values), ...);
  }

  void Write(const std::string& text) { writer.WriteString(text); }
  void Write(DataType dtype) { writer.WriteString(dtype.ToString()); }
  template <typename Item>
  void Write(const std::vector<Item>& items) {
    writer.WriteCount(items.size());
    for (const Item& item : items) Write(item);
  }
  template <typename Item, size_t kCount>
  void Write(const std::array<Item, kCount>& items) {
    for (const Item& item : items) Write(item);
  }
  template <typename Field>
  void Write(const Field& field) {
    if constexpr (std::is_enum_v<Field> || std::is_same_v<Field, bool>) {
      writer.Write<uint8_t>(static_cast<uint8_t>(field));
    } else if constexpr (std::is_arithmetic_v<Field>) {
      writer.Write<Field>(field);
    } else {
      Fields::Visit(field, *this);
    }
  }

  BinaryWriter writer;
};

template <typename Fields>
struct RecordDecoder {
  template <typename... Values>
  void operator()(Values&... values) {
    (Read(values), ...);
  }

  void Read(std::string& text) { text = reader.ReadString(); }
  void Read(DataType& dtype) { dtype = DataType::Parse(reader.ReadString()); }
  void Read(std::vector<bool>& flags) {
    for (const char flag : reader.ReadBytes(reader.ReadCount())) flags.push_back(flag != 0);
  }
  template <typename Item>
  void Read(std::vector<Item>& items) {
    for (size_t count = reader.ReadCount(); count > 0; --count) Read(items.emplace_back());
  }
  template <typename Item, size_t kCount>
  void Read(std::array<Item, kCount>& items) {
    for (Item& item : items) Read(item);
  }
  template <typename Field>
  void Read(Field& field) {
    if constexpr (std::is_enum_v<Field>) {
      field = static_cast<Field>(reader.Read<uint8_t>());
    } else if constexpr (std::is_arithmetic_v<Field>) {
      field = reader.Read<Field>();
    } else {
      Fields::Visit(field, *this);
    }
  }

  BinaryReader reader;
};

}  // namespace tvm::runtime
