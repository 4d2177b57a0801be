#pragma once

#include <tvm/runtime/device.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tvm::runtime {

inline constexpr Device kHost{kDLCPU, 0};

inline bool IsSameDevice(Device a, Device b) {
  return a.device_type == b.device_type && a.device_id == b.device_id;
}

/// One kind of device. Any thread may use it.
class DeviceApi {
 public:
  virtual ~DeviceApi() = default;

  /// The implementation for a device. Throws, saying why, if there is no such device.
  static DeviceApi& For(Device device);

  virtual int DeviceCount() = 0;
  /// If there are none: the cause, and what to install.
  virtual std::string WhyAbsent() = 0;
  /// One line for people to read.
  virtual std::string Describe(int device_index) = 0;

  /// An opaque handle to a buffer, aligned to 64 bytes, that is freed with the last reference.
  virtual std::shared_ptr<void> Allocate(int device_index, size_t bytes) = 0;

  /// Copies between tensors of one shape and dtype, of which one is on this kind of device. Their
  /// strides are null if they are contiguous.
  virtual void Copy(const DLTensor& source, const DLTensor& target) = 0;

  /// Waits for the device's work, and throws if a call of this thread has failed on it.
  virtual void Synchronize(int device_index) = 0;
  /// The seconds that the device takes over the work that `give_work` gives it. Waits.
  virtual double Time(int device_index, const std::function<void()>& give_work) = 0;
};

/// What this build finds of one kind of device.
struct DeviceListing {
  std::string kind;                  ///< "cpu", "cuda", ...
  std::vector<std::string> devices;  ///< A description of each that was found.
  std::string why_absent;            ///< Set when none was.
};

std::vector<DeviceListing> ListDevices();
bool DeviceExists(Device device);

/// Whether code that runs on `device` takes a tensor that is at `place`: there, or on the host.
inline bool CanServe(Device place, Device device) {
  return place.device_type == kDLCPU || IsSameDevice(place, device);
}
/// Those places, for a message: "the CPU", or "cuda:0 or the CPU".
std::string PlacesThatServe(Device device);

/// "cpu", "cuda", ...
std::string DeviceKindName(DLDeviceType type);
/// The reverse, which also knows that "llvm" and "c" run on the CPU. Throws for other names.
DLDeviceType ParseDeviceKind(std::string_view name);
/// "cpu:0".
std::string DeviceName(Device device);

}  // namespace tvm::runtime
