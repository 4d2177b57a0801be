#include "tir/interpreter/memory.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/checked.h"
#include "support/error.h"

namespace tvm::tir::interpreter {
namespace {

static_assert(std::endian::native == std::endian::little, "an element is the low bytes of a word");

Array Shaped(const Buffer& buffer, std::vector<int64_t> shape, std::byte* data) {
  for (int64_t& extent : shape) extent = std::max<int64_t>(extent, 0);
  const int64_t count = CheckedProduct(shape);
  return {buffer.get(), std::move(shape), count, data};
}

int64_t SizeOf(const Array& array) {
  return CheckedMultiply(array.count, array.buffer->dtype.bytes());
}

std::string ElementText(const Array& array, int64_t position) {
  std::vector<int64_t> indices(array.shape.size());
  for (size_t axis = indices.size(); axis-- > 0; position /= array.shape[axis]) {
    indices[axis] = position % array.shape[axis];
  }
  return array.buffer->name + ListText(indices);
}

}  // namespace

Array Memory::Borrow(const Buffer& buffer, std::vector<int64_t> shape, void* data,
                     bool initialized) {
  Array array = Shaped(buffer, std::move(shape), static_cast<std::byte*>(data));
  const int64_t size = SizeOf(array);
  regions_.push_back({array.data, size, std::vector<bool>(initialized ? 0 : size), loops_.size()});
  array.region = &regions_.back();
  return array;
}

Array Memory::Allocate(const Buffer& buffer, std::vector<int64_t> shape) {
  Array array = Borrow(buffer, std::move(shape), nullptr, /*initialized=*/false);
  array.region->owned.resize(array.region->size);
  array.data = array.region->data = array.region->owned.data();
  return array;
}

Array Memory::View(const Buffer& buffer, std::vector<int64_t> shape, int64_t address) {
  Array array = Shaped(buffer, std::move(shape), std::bit_cast<std::byte*>(address));
  for (Region& region : regions_) {
    const auto start = std::bit_cast<int64_t>(region.data);
    if (address >= start && address < start + region.size) array.region = &region;
  }
  return array;
}

Role Memory::SetRole(const Var& var, Role role) {
  auto loop = std::find_if(loops_.begin(), loops_.end(),
                           [&](const ConcurrentLoop& open) { return open.var.same_as(var); });
  return std::exchange(loop->role, role);
}

int64_t Memory::Access(const Array& array, int64_t position, bool writes) {
  const int bytes = array.buffer->dtype.bytes();
  const Region* region = array.region;
  const int64_t offset = region != nullptr ? array.data - region->data + position * bytes : 0;
  if (region == nullptr || offset + bytes > region->size) {
    throw InternalError(ElementText(array, position), " is out of bounds of the memory it views");
  }
  for (size_t depth = region->private_to; depth < loops_.size(); ++depth) {
    ConcurrentLoop& loop = loops_[depth];
    if (loop.role == Role::kCooperative) continue;
    const int64_t now = loop.iteration;
    Touch& touch = loop.touches.try_emplace(region->data + offset, Touch{now, now}).first->second;
    if (touch.iteration != now) touch.other = now;
    touch.written |= writes;
    touch.exclusive |= loop.role == Role::kExclusive;
    if (touch.written && touch.exclusive && touch.iteration != touch.other) {
      throw InternalError("iterations ", touch.iteration, " and ", touch.other, " of ",
                          loop.var->name, " conflict at ", ElementText(array, position));
    }
  }
  return offset;
}

Scalar Memory::Read(const Array& array, int64_t position) {
  const int64_t offset = Access(array, position, /*writes=*/false);
  const DataType dtype = array.buffer->dtype;
  const std::vector<bool>& written = array.region->written;
  for (int byte = 0; !written.empty() && byte < dtype.bytes(); ++byte) {
    if (written[offset + byte]) continue;
    throw InternalError(ElementText(array, position), " is read while uninitialized");
  }
  uint64_t bits = 0;
  std::memcpy(&bits, array.region->data + offset, dtype.bytes());
  return FromBits(dtype, bits);
}

void Memory::Write(const Array& array, int64_t position, Scalar value) {
  const int64_t offset = Access(array, position, /*writes=*/true);
  const DataType dtype = array.buffer->dtype;
  std::vector<bool>& written = array.region->written;
  for (int byte = 0; !written.empty() && byte < dtype.bytes(); ++byte)
    written[offset + byte] = true;
  const uint64_t bits = ToBits(dtype, value);
  std::memcpy(array.region->data + offset, &bits, dtype.bytes());
}

}  // namespace tvm::tir::interpreter
