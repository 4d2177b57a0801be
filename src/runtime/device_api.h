#pragma once

#include <tvm/runtime/device.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tvm::runtime {

/// One kind of device. Any thread may use it.
class DeviceApi {
 public:
  virtual ~DeviceApi() = default;

  /// The implementation for a device. Throws, saying why, if there is no such device.
  static DeviceApi& For(Device device);

  virtual int DeviceCount() = 0;
  /// One line for people to read.
  virtual std::string Describe(int device_index) = 0;

  /// An opaque handle to a buffer, aligned to 64 bytes, that is freed with the last reference.
  virtual std::shared_ptr<void> Allocate(int device_index, size_t bytes) = 0;

  /// Copies between tensors of one shape and dtype, each on this kind of device or on the host.
  virtual void Copy(const DLTensor& source, const DLTensor& target) = 0;

  /// Waits for the device's work.
  virtual void Synchronize(int device_index) = 0;
};

/// What this build finds of one kind of device.
struct DeviceListing {
  std::string kind;                  ///< "cpu", "cuda", ...
  std::vector<std::string> devices;  ///< A description of each that was found.
  std::string why_absent;            ///< Set when none was.
};

std::vector<DeviceListing> ListDevices();
bool DeviceExists(Device device);

/// "cpu", "cuda", ...
std::string DeviceKindName(DLDeviceType type);
/// The reverse, which also knows that "llvm" and "c" run on the CPU. Throws for other names.
DLDeviceType ParseDeviceKind(std::string_view name);
/// "cpu:0".
std::string DeviceName(Device device);

}  // namespace tvm::runtime
