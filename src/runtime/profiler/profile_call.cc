#include "runtime/profiler/profile_call.h"

#include <algorithm>
#include <chrono>
#include <optional>

#include "runtime/device_api.h"
#include "runtime/model/work_table.h"
#include "runtime/record_coding.h"

namespace tvm::runtime {
namespace {

bool Fits(const FunctionWork& work, const HostFunction& function) {
  const size_t slots = function.slots.size();
  bool fits = work.launches.size() == function.origins.size();
  for (const auto& [counted, operations, bytes] : work.launches) {
    fits &= counted <= Counted::kNowhere && operations < slots && bytes < slots;
  }
  for (const ScratchTensor& tensor : work.scratch) {
    fits &= tensor.offset < slots && tensor.bytes < slots;
  }
  return fits && std::ranges::is_sorted(work.scratch, {}, &ScratchTensor::first_launch);
}

/// Nothing if the library has no such section, or one of a later version.
std::optional<FunctionWork> ReadWork(const Model& model, const HostFunction& function) {
  const Artifact& artifact = model.library->artifact();
  const std::optional<std::string_view> section = artifact.FindSection(kWorkSection);
  if (!section) return std::nullopt;
  RecordDecoder<WorkFields> decode{BinaryReader(*section, artifact.name())};
  if (decode.reader.Read<uint32_t>() != kWorkVersion) return std::nullopt;
  std::vector<FunctionWork> functions;
  decode(functions);
  const size_t index = &function - model.program.functions.data();
  if (!decode.reader.at_end() || index >= functions.size() || !Fits(functions[index], function)) {
    decode.reader.Fail("its table of work does not fit its program");
  }
  return std::move(functions[index]);
}

/// Plain numbers, so that little time passes between launches.
struct Sample {
  uint32_t number;
  const Routine* kernel;
  double start;
  double seconds;
  int64_t operations = 0;
  int64_t bytes = 0;
};

struct Extent {
  int64_t offset = 0;
  int64_t bytes = 0;
};

void Measure(const FunctionWork& work, const Launch& launch, Sample& sample,
             std::vector<Extent>& extents) {
  sample.operations = launch.slots[work.launches[launch.number].operations];
  sample.bytes = launch.slots[work.launches[launch.number].bytes];
  for (const ScratchTensor& tensor :
       std::ranges::equal_range(work.scratch, launch.number, {}, &ScratchTensor::first_launch)) {
    extents[&tensor - work.scratch.data()] = {launch.slots[tensor.offset],
                                              launch.slots[tensor.bytes]};
  }
}

Array DescribeScratch(const FunctionWork& work, const std::vector<Extent>& extents) {
  Array rows;
  for (size_t i = 0; i < extents.size(); ++i) {
    if (extents[i].bytes == 0) continue;
    const ScratchTensor& tensor = work.scratch[i];
    rows.emplace_back(Array{tensor.name, tensor.buffer, extents[i].offset, extents[i].bytes,
                            tensor.first_launch, tensor.last_launch});
  }
  return rows;
}

}  // namespace

Array ProfileCall(Executor& executor, TVMArgs inputs) {
  const HostFunction& function = executor.function();
  const std::optional<FunctionWork> work = ReadWork(executor.model(), function);
  const Device device = executor.device();
  DeviceApi& api = DeviceApi::For(device);
  std::vector<Sample> samples;
  std::vector<Extent> extents(work ? work->scratch.size() : 0);

  using Clock = std::chrono::steady_clock;
  const auto elapsed = [begin = Clock::now()] {
    return std::chrono::duration<double>(Clock::now() - begin).count();
  };
  executor.Call(inputs, [&](const Launch& launch) {
    const double start = elapsed();
    const double seconds = api.Time(device.device_id, [&] { launch.Run(); });
    samples.push_back({launch.number, &launch.kernel, start, seconds});
    if (work) Measure(*work, launch, samples.back(), extents);
  });
  api.Synchronize(device.device_id);
  const double total = elapsed();

  Array launches;
  for (const auto& [number, kernel, start, seconds, operations, bytes] : samples) {
    Array row{number, kernel->symbol, kernel->name, function.origins[number], start, seconds};
    if (work) {
      row.emplace_back(static_cast<int>(work->launches[number].counted));
      row.emplace_back(operations);
      row.emplace_back(bytes);
    }
    launches.emplace_back(std::move(row));
  }
  return {total, Value(std::move(launches)),
          work ? Value(DescribeScratch(*work, extents)) : Value()};
}

}  // namespace tvm::runtime
