#pragma once

#include <functional>
#include <memory>
#include <type_traits>

#include "runtime/gpu/driver.h"

// The life of an OpenCL or Vulkan device. Their drivers run on threads and static objects of this
// process, so a call into one crashes once `exit` has torn it down, and hangs in a forked child.

namespace tvm::runtime {

/// A device that lasts as long as the process, and passes its work on to what `open` makes when the
/// first arrives. `exit` waits for that work. It refuses code that needs more than `info` offers.
Gpu* NewLazyGpu(DLDeviceType kind, GpuInfo info, std::function<std::unique_ptr<Gpu>()> open);

/// False after `exit` has waited, and in a forked child. A lazy GPU then refuses work and frees
/// nothing.
bool DriversAreUsable();

/// A driver's object.
template <typename Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

template <typename Handle, typename Release>
Owned<Handle> Own(Handle handle, Release release) {
  return {handle, [release](Handle owned) {
            if (DriversAreUsable()) release(owned);
          }};
}

}  // namespace tvm::runtime
