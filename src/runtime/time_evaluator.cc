#include "runtime/time_evaluator.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <thread>

#include "runtime/device_api.h"
#include "support/error.h"
#include "support/interrupt.h"

namespace tvm::runtime {
namespace {

using Seconds = std::chrono::duration<double>;

/// Aiming a little past the shortest duration makes a second retry rare.
constexpr double kOvershoot = 1.25;
/// A measurement near the clock's resolution says little about how many calls are needed.
constexpr double kLargestGrowth = 100;

void ExpectAtLeast(const char* name, double value, double least) {
  if (!std::isfinite(value) || value < least) {
    throw InvalidInput("time_evaluator: ", name, " is ", value, ", but must be at least ", least,
                       ".");
  }
}

/// Has the tensor's own device write it, and so fill its caches.
void Overwrite(const NDArray& tensor) {
  if (tensor->device.device_type == kDLCPU) {
    std::memset(tensor->data, 0, tensor.ByteSize());
  } else {
    tensor.CopyFrom(NDArray::Empty(tensor.Shape(), tensor.DataType(), tensor->device));
  }
}

void Sleep(Seconds duration) {
  constexpr Seconds kSlice{0.05};
  for (; duration.count() > 0; duration -= kSlice) {
    CheckInterrupt();
    std::this_thread::sleep_for(std::min(duration, kSlice));
  }
}

}  // namespace

std::vector<double> TimeFunction(const PackedFunc& function, TVMArgs arguments, Device device,
                                 const TimingOptions& options) {
  ExpectAtLeast("number", options.number, 1);
  ExpectAtLeast("repeat", options.repeat, 1);
  ExpectAtLeast("min_repeat_ms", options.min_repeat_ms, 0);
  ExpectAtLeast("cooldown_interval_ms", options.cooldown_interval_ms, 0);
  ExpectAtLeast("repeats_to_cooldown", options.repeats_to_cooldown, 1);
  ExpectAtLeast("cache_flush_bytes", static_cast<double>(options.cache_flush_bytes), 0);

  DeviceApi& api = DeviceApi::For(device);
  const NDArray flushed = NDArray::Empty({options.cache_flush_bytes}, DataType::UInt(8), device);
  const auto measure = [&](int64_t calls) {
    Value result;
    if (options.preprocess.defined()) options.preprocess.CallPacked(arguments, &result);
    Overwrite(flushed);
    api.Synchronize(device.device_id);
    return api.Time(device.device_id, [&] {
      for (int64_t call = 0; call < calls; ++call) {
        CheckInterrupt();
        function.CallPacked(arguments, &result);
      }
    });
  };

  measure(1);
  const double shortest = options.min_repeat_ms / 1000;
  int64_t calls = options.number;
  std::vector<double> results;
  for (int done = 0; done < options.repeat; ++done) {
    if (done > 0 && done % options.repeats_to_cooldown == 0) {
      Sleep(Seconds(options.cooldown_interval_ms / 1000));
    }
    double seconds = measure(calls);
    while (seconds < shortest) {
      const double growth = std::min(kOvershoot * shortest / seconds, kLargestGrowth);
      calls = static_cast<int64_t>(std::ceil(static_cast<double>(calls) * growth));
      seconds = measure(calls);
    }
    results.push_back(seconds / static_cast<double>(calls));
  }
  return results;
}

}  // namespace tvm::runtime
