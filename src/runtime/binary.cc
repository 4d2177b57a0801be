#include "runtime/binary.h"

#include "support/error.h"

namespace tvm::runtime {

size_t BinaryReader::ReadCount() {
  const auto count = Read<uint64_t>();
  if (count > rest_.size()) Fail("it ends too early");
  return count;
}

std::string_view BinaryReader::ReadBytes(uint64_t size) {
  if (size > rest_.size()) Fail("it ends too early");
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

void BinaryReader::Fail(std::string_view reason) const {
  throw InvalidInput(subject_, " is damaged: ", reason, ".");
}

}  // namespace tvm::runtime
