#pragma once

#include <memory>
#include <type_traits>

namespace tvm::runtime {

/// An object of a driver whose handles are pointers.
template <typename Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

template <typename Handle, typename Release>
Owned<Handle> Own(Handle handle, Release release) {
  return {handle, std::move(release)};
}

}  // namespace tvm::runtime
