#include "codegen/rocm/code_object.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace tvm::codegen {
namespace {

constexpr uint32_t kMetadataNote = 32;
constexpr uint8_t kHsaAbi = 64;

template <typename T>
T Read(std::string_view bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.substr(offset, sizeof(T)).data(), sizeof(T));
  return value;
}

uint64_t TakeNumber(std::string_view& bytes, int size) {
  uint64_t value = 0;
  for (; size > 0; --size, bytes.remove_prefix(1))
    value = value << 8 | static_cast<uint8_t>(bytes.at(0));
  return value;
}

Metadata TakeValue(std::string_view& bytes) {
  Metadata value;
  auto take_text = [&](size_t size) {
    value.text = bytes.substr(0, size);
    bytes = bytes.substr(size);
  };
  auto take_items = [&](size_t count, bool has_keys) {
    for (; count > 0; --count) {
      if (has_keys) value.keys.push_back(TakeValue(bytes).text);
      value.items.push_back(TakeValue(bytes));
    }
  };
  const uint64_t tag = TakeNumber(bytes, 1);
  if (tag < 0x80) {
    value.number = tag;
  } else if (tag < 0xa0) {
    take_items(tag & 0xf, /*has_keys=*/tag < 0x90);
  } else if (tag < 0xc0) {
    take_text(tag & 0x1f);
  } else if (tag == 0xc2 || tag == 0xc3) {
    value.number = tag & 1;
  } else if (tag >= 0xcc && tag <= 0xcf) {
    value.number = TakeNumber(bytes, 1 << (tag - 0xcc));
  } else if (tag == 0xd9) {
    take_text(TakeNumber(bytes, 1));
  } else if (tag == 0xdc || tag == 0xde) {
    take_items(TakeNumber(bytes, 2), /*has_keys=*/tag == 0xde);
  } else {
    throw std::runtime_error("the metadata has the tag " + std::to_string(tag));
  }
  return value;
}

}  // namespace

const Metadata& Metadata::operator[](const std::string& key) const {
  return items.at(std::find(keys.begin(), keys.end(), key) - keys.begin());
}

CodeObject::CodeObject(const std::string& elf) {
  const auto header = Read<Elf64_Ehdr>(elf, 0);
  if (header.e_machine != EM_AMDGPU || header.e_type != ET_DYN ||
      header.e_ident[EI_OSABI] != kHsaAbi) {
    throw std::runtime_error("this is no code object");
  }
  version = header.e_ident[EI_ABIVERSION] + 2;
  auto section_at = [&](size_t index) {
    return Read<Elf64_Shdr>(elf, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr section = section_at(index);
    if (section.sh_type == SHT_NOTE &&
        Read<Elf64_Nhdr>(elf, section.sh_offset).n_type == kMetadataNote) {
      // The note's name is "AMDGPU", padded to 8 bytes.
      std::string_view bytes =
          std::string_view(elf).substr(section.sh_offset + sizeof(Elf64_Nhdr) + 8);
      metadata = TakeValue(bytes);
    }
    if (section.sh_type != SHT_DYNSYM) continue;
    for (size_t offset = sizeof(Elf64_Sym); offset < section.sh_size; offset += sizeof(Elf64_Sym)) {
      const auto symbol = Read<Elf64_Sym>(elf, section.sh_offset + offset);
      symbols[&elf.at(section_at(section.sh_link).sh_offset + symbol.st_name)] =
          symbol.st_shndx != SHN_UNDEF;
    }
  }
}

}  // namespace tvm::codegen
