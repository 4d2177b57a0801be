#pragma once

#include <memory>

#include "runtime/gpu/driver.h"
#include "runtime/opencl/api.h"

namespace tvm::runtime::opencl {

/// A device that has all that libtvm needs.
struct Device {
  cl_platform_id platform;
  cl_device_id id;
  GpuInfo info;
  bool rounds_divide_and_sqrt;  ///< Correctly, if asked to.
};

/// Gives the device a context and one in-order queue.
std::unique_ptr<Gpu> Open(const Device& device);

}  // namespace tvm::runtime::opencl
