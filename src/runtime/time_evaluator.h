#pragma once

#include <tvm/runtime/packed_func.h>

#include <vector>

namespace tvm::runtime {

struct TimingOptions {
  int number = 10;  ///< Calls in one measurement.
  int repeat = 1;   ///< Measurements.
  /// `number` grows until a measurement lasts this long.
  double min_repeat_ms = 0;
  /// A pause after every `repeats_to_cooldown` measurements.
  double cooldown_interval_ms = 0;
  int repeats_to_cooldown = 1;
  /// So many bytes are written before each measurement, to empty the caches.
  int64_t cache_flush_bytes = 0;
  /// Called with the same arguments before each measurement, unless null.
  PackedFunc preprocess;
};

/// The seconds that one call takes in each measurement, by the device's own clock, after one call
/// that is not timed.
std::vector<double> TimeFunction(const PackedFunc& function, TVMArgs arguments, Device device,
                                 const TimingOptions& options);

}  // namespace tvm::runtime
