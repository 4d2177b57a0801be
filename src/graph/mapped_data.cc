#include "graph/mapped_data.h"

#include <sys/mman.h>
#include <unistd.h>

namespace tvm::graph {
namespace {

/// A deleter whose type is the mark.
struct Mapping {
  std::shared_ptr<const std::byte> owner;

  void operator()(const std::byte*) { owner.reset(); }
};

}  // namespace

std::shared_ptr<const std::byte> MarkAsMapped(const std::shared_ptr<const std::byte>& data) {
  return {data.get(), Mapping{data}};
}

std::shared_ptr<const std::byte> Borrow(const std::shared_ptr<const std::byte>& data,
                                        int64_t bytes) {
  // The same advice would erase memory that no file stands behind.
  if (std::get_deleter<Mapping>(data) == nullptr) return data;
  return {data.get(), [data, bytes](const std::byte* start) {
            const size_t before = reinterpret_cast<uintptr_t>(start) % getpagesize();
            madvise(const_cast<std::byte*>(start - before), before + bytes, MADV_DONTNEED);
          }};
}

}  // namespace tvm::graph
