#include "kernels/gpu/gemm_cost.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/estimate.h"

namespace tvm::kernels::gpu {
namespace {

// What one compute unit does in a cycle. These are round figures for an H100 without `wgmma`, whose
// ratios other GPUs roughly share.
constexpr double kTensorCoreBytes = 2048;  // 1,024 multiply-adds of float16
constexpr double kScalarLanes = 128;
constexpr double kSharedBytes = 128;
constexpr double kLoadedBytes = 32;
constexpr double kLoadedBytesAlone = 64;  // if most of the others are idle
constexpr double kStoredBytes = 16;

// In cycles.
constexpr double kGlobalLatency = 800;
constexpr double kBarrierLatency = 64;
constexpr double kKernelLatency = 4500;  // to start, load, store and end

/// With its address and its guard.
constexpr double kInstructionsPerLoad = 8;
/// Nothing overlaps perfectly: this much of the shorter times adds to the longest.
constexpr double kUnhiddenShare = 0.25;

constexpr int64_t kRegistersPerUnit = 64 << 10;
constexpr int64_t kMostResidentBlocks = 8;
/// Of a thread's 255.
constexpr int64_t kRegisterBudget = 240;
/// For operands and indices, beside the sums and the loads in flight.
constexpr int64_t kWorkingRegisters = 72;
constexpr int64_t kRegistersPerAddress = 2;

double Overlapped(std::initializer_list<double> times) {
  const double longest = std::max(times);
  return longest + (std::accumulate(times.begin(), times.end(), 0.0) - longest) * kUnhiddenShare;
}

double ProductOf(std::initializer_list<int64_t> factors) {
  double product = 1;
  for (int64_t factor : factors) product *= static_cast<double>(factor);
  return product;
}

struct Block {
  int64_t threads() const { return config.tiling().threads(); }

  int64_t TileBytes(size_t side) const {
    return config.TileSize(side).outer * config.depth * product.operands[side].dtype().bytes();
  }

  int64_t BytesPerLoad(size_t side) const {
    const Operand& operand = product.operands[side];
    return product.is_constant[side] ? runtime::kGpuTensorAlignment
                                     : operand.run() * operand.dtype().bytes();
  }

  int64_t SharedBytes() const {
    return (TileBytes(0) + TileBytes(1)) * (gpu.has_tensor_cores ? config.stages : 1);
  }

  int64_t RegistersPerThread() const {
    const int64_t sums = config.rows * config.columns / threads() * (config.sums_in_runs ? 2 : 1);
    int64_t registers = kWorkingRegisters + sums * CeilDiv(product.total.dtype().bytes(), 4);
    for (size_t side : {0, 1}) {
      const int64_t bytes = BytesPerLoad(side);
      const bool is_async = gpu.has_tensor_cores && bytes >= 4;
      const int64_t loads = CeilDiv(TileBytes(side) / bytes, threads());
      registers += loads * (kRegistersPerAddress + (is_async ? 0 : CeilDiv(bytes, 4)));
    }
    return registers;
  }

  /// How many blocks a compute unit holds at once.
  int64_t Room() const {
    const int64_t room = std::min(gpu.limits.shared_bytes / SharedBytes(),
                                  kRegistersPerUnit / (RegistersPerThread() * threads()));
    return std::clamp<int64_t>(room, 1, kMostResidentBlocks);
  }

  /// How long one step keeps a compute unit busy, among `resident` blocks.
  double StepCycles(double resident, double loaded_bytes) const {
    const double products = ProductOf({config.rows, config.columns, config.depth});
    double copied = 0;
    double read = 0;
    double instructions = config.on_tensor_cores ? 0 : products;
    for (size_t side : {0, 1}) {
      const tir::TileAxis& other = side == 0 ? config.across : config.down;
      copied += ProductOf({TileBytes(side)});
      read += ProductOf({TileBytes(side), config.on_tensor_cores ? other.groups : other.lanes});
      instructions += ProductOf({TileBytes(side) / BytesPerLoad(side)}) * kInstructionsPerLoad;
    }
    const double multiplied =
        config.on_tensor_cores ? products * product.operands[0].dtype().bytes() : 0;
    const double busy = std::min(1.0, resident * ProductOf({threads()}) / kScalarLanes);
    return Overlapped({multiplied / kTensorCoreBytes / busy, instructions / kScalarLanes / busy,
                       (copied + read) / kSharedBytes, copied / loaded_bytes});
  }

  const GemmConfig& config;
  const MatrixProduct& product;
  const target::GpuFacts& gpu;
};

}  // namespace

bool Fits(const GemmConfig& config, const MatrixProduct& product, const target::GpuFacts& gpu) {
  const Block block{config, product, gpu};
  return block.threads() <= std::min(gpu.limits.threads_per_block, gpu.limits.threads[0]) &&
         block.SharedBytes() <= gpu.limits.shared_bytes &&
         block.RegistersPerThread() <= kRegisterBudget;
}

double EstimateCycles(const GemmConfig& config, const MatrixProduct& product,
                      const target::GpuFacts& gpu) {
  const Block block{config, product, gpu};
  const int64_t batch = EstimateVolume(ExtentsOf(product.batch));
  const int64_t rows = EstimateVolume({product.row.extent});
  const int64_t columns = EstimateVolume({product.column.extent});
  const int64_t steps = CeilDiv(EstimateVolume({product.depth.extent}), config.depth);
  const int64_t sum_bytes = product.total.dtype().bytes();
  const double units = ProductOf({gpu.limits.compute_units});

  // All of this is for the busiest compute unit.
  const double tiles =
      ProductOf({batch, CeilDiv(rows, config.rows), CeilDiv(columns, config.columns)});
  const double load = tiles * ProductOf({config.splits}) / units;
  const double blocks = std::ceil(load);
  const double loaded_bytes =
      kLoadedBytes / std::clamp(load, kLoadedBytes / kLoadedBytesAlone, 1.0);
  const double resident = std::clamp(blocks, 1.0, ProductOf({block.Room()}));
  const double waves = std::ceil(blocks / resident);
  const double wait = kGlobalLatency / ProductOf({config.stages - 1});
  const double step =
      Overlapped({blocks * block.StepCycles(resident, loaded_bytes), waves * wait}) +
      waves * kBarrierLatency;
  const double stores = ProductOf({config.rows, config.columns, sum_bytes}) / kStoredBytes;
  const double cycles =
      waves * kGlobalLatency + step * ProductOf({CeilDiv(steps, config.splits)}) + blocks * stores;
  if (config.splits == 1) return cycles;
  const double parts = ProductOf({batch, rows, columns, config.splits, sum_bytes});
  return cycles + kKernelLatency + parts / units / kLoadedBytes;
}

}  // namespace tvm::kernels::gpu
