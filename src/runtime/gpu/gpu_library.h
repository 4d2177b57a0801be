#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/gpu/loaded_code.h"
#include "runtime/os/turn_lock.h"

namespace tvm::runtime {

/// A library's device code, and what the library holds on each GPU that has used it. Any thread may
/// use it, and what it returns lives as long as it does.
class GpuLibrary {
 public:
  /// `subject` names the library in errors.
  GpuLibrary(DeviceCode code, std::string subject)
      : code_(std::move(code)), subject_(std::move(subject)) {}

  const DeviceCode& code() const { return code_; }

  /// Loads the kernels the first time. `device` is of the code's kind.
  const LoadedCode& CodeOn(Device device);

  /// Uploads the library's constants the first time: a block for the part before the first cut, and
  /// one from each cut on.
  const std::vector<std::shared_ptr<void>>& ConstantsOn(Device device, std::string_view constants,
                                                        std::span<const uint64_t> cuts);

 private:
  struct Resident {
    std::optional<LoadedCode> code;
    std::vector<std::shared_ptr<void>> constants;
  };

  const DeviceCode code_;
  const std::string subject_;
  TurnLock mutex_;
  std::map<int, Resident> residents_;  ///< By the device's index.
};

}  // namespace tvm::runtime
