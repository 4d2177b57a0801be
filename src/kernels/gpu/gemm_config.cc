#include "kernels/gpu/gemm_config.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "kernels/estimate.h"
#include "support/error.h"
#include "tir/op.h"

namespace tvm::kernels::gpu {
namespace {

/// A block's tile, and how many warps (on tensor cores) or threads share it along each axis.
struct Shape {
  int64_t rows, columns, down, across;
};

constexpr Shape kTensorCoreShapes[] = {{128, 256, 2, 4}, {256, 128, 4, 2}, {128, 128, 2, 2},
                                       {128, 64, 2, 2},  {64, 128, 2, 2},  {64, 64, 2, 2},
                                       {32, 64, 2, 2},   {64, 32, 4, 1},   {32, 32, 2, 1},
                                       {16, 64, 1, 2},   {64, 16, 4, 1},   {16, 16, 1, 1}};
constexpr Shape kScalarShapes[] = {{128, 128, 16, 16}, {128, 64, 16, 16}, {64, 128, 16, 16},
                                   {64, 64, 16, 16},   {32, 64, 8, 16},   {64, 32, 16, 8},
                                   {32, 32, 8, 8},     {16, 64, 4, 16},   {64, 16, 32, 4},
                                   {16, 16, 8, 8},     {8, 8, 4, 2}};
constexpr int64_t kSplits[] = {1, 2, 3, 4, 6, 8, 12, 16};

// One compute unit, per cycle. These are an H100's figures, whose ratios other GPUs roughly share.
constexpr double kTensorCoreBytesMultiplied = 2048;  // 1,024 multiply-adds of float16
constexpr double kScalarLanes = 128;
constexpr double kSharedBytes = 128;
constexpr double kGlobalBytes = 32;
constexpr int64_t kRegisters = 64 << 10;
constexpr int64_t kMostResidentBlocks = 8;
// Cycles.
constexpr double kGlobalLatency = 800;
constexpr double kBarrierLatency = 100;
constexpr double kKernelLatency = 3000;
/// Units never overlap perfectly: this much of the others' time adds to that of the busiest.
constexpr double kUnhiddenShare = 0.25;
constexpr double kInstructionsPerLoad = 8;  // with its address and its guard

/// A thread has 255 registers. Beside its sums and its loads in flight, it needs about this many
/// for operands and addresses.
constexpr int64_t kRegisterBudget = 240;
constexpr int64_t kWorkingRegisters = 72;
/// A load that waits in registers also keeps its address there.
constexpr int64_t kRegistersPerAddress = 2;

class Chooser {
 public:
  Chooser(const MatrixProduct& product, const target::GpuFacts& gpu)
      : product_(product),
        gpu_(gpu),
        on_tensor_cores_(
            UsesTensorCores(product.operands[0], product.operands[1], product.total.dtype(), gpu)),
        batch_(EstimateVolume(ExtentsOf(product.batch))),
        rows_(EstimateVolume({product.row.extent})),
        columns_(EstimateVolume({product.column.extent})),
        depth_(EstimateVolume({product.depth.extent})) {}

  GemmConfig Choose() {
    // Rows of 128 and of 64 bytes for tensor cores.
    const int64_t deepest = on_tensor_cores_ ? 128 / product_.operands[0].dtype().bytes() : 16;
    for (const Shape& shape : on_tensor_cores_ ? std::span<const Shape>(kTensorCoreShapes)
                                               : std::span<const Shape>(kScalarShapes)) {
      GemmConfig config = WithLayout(shape);
      for (int64_t depth : {deepest, deepest / 2}) {
        config.depth = depth;
        for (config.stages = 2; config.stages <= (gpu_.has_tensor_cores ? 5 : 2); ++config.stages)
          Consider(config);
      }
    }
    if (best_) return *best_;
    throw Unsupported("no tile of a matrix product fits ", gpu_.limits.threads_per_block,
                      " threads and ", gpu_.limits.shared_bytes, " bytes of shared memory");
  }

 private:
  bool IsTransposed(size_t side) const {
    return product_.is_constant[side] ? !on_tensor_cores_ : product_.operands[side].is_transposed();
  }

  int64_t BytesPerLoad(size_t side) const {
    const Operand& operand = product_.operands[side];
    return product_.is_constant[side] ? runtime::kGpuTensorAlignment
                                      : operand.run() * operand.dtype().bytes();
  }

  GemmConfig WithLayout(const Shape& shape) const {
    GemmConfig config{shape.rows, shape.columns, {}, {}};
    config.packs_transposed = !on_tensor_cores_;
    if (on_tensor_cores_) {
      // Runs of 8 make 16-byte stores.
      bool has_long_runs = !IsTransposed(1) && shape.columns / shape.across % 32 == 0;
      config.down = {shape.down, 8, 1};
      config.across = {shape.across, 4, has_long_runs ? 8 : 2};
      return config;
    }
    // Neighbouring threads read neighbouring vectors, or neighbouring rows, of shared memory.
    auto axis = [&](size_t side, int64_t extent, int64_t lanes) {
      return tir::TileAxis{1, lanes, IsTransposed(side) ? std::min<int64_t>(extent / lanes, 4) : 1};
    };
    config.down = axis(0, shape.rows, shape.down);
    config.across = axis(1, shape.columns, shape.across);
    return config;
  }

  int64_t TileBytes(const GemmConfig& config, size_t side) const {
    return (side == 0 ? config.rows : config.columns) * config.depth *
           product_.operands[side].dtype().bytes();
  }

  int64_t SharedBytes(const GemmConfig& config) const {
    return (TileBytes(config, 0) + TileBytes(config, 1)) *
           (gpu_.has_tensor_cores ? config.stages : 1);
  }

  int64_t RegistersPerThread(const GemmConfig& config) const {
    const int64_t threads = config.tiling().threads();
    int64_t registers = kWorkingRegisters + config.rows * config.columns / threads *
                                                CeilDiv(product_.total.dtype().bytes(), 4);
    for (size_t side : {0, 1}) {
      const int64_t bytes = BytesPerLoad(side);
      const int64_t waiting = gpu_.has_tensor_cores && bytes >= 4 ? 0 : CeilDiv(bytes, 4);
      registers +=
          CeilDiv(TileBytes(config, side) / bytes, threads) * (waiting + kRegistersPerAddress);
    }
    return registers;
  }

  /// How long one block's step keeps a compute unit busy, among `resident` threads.
  double StepCycles(const GemmConfig& config, int64_t resident) const {
    const double bytes = product_.operands[0].dtype().bytes();
    const auto products = static_cast<double>(config.rows * config.columns * config.depth);
    const double busy = std::min(1.0, static_cast<double>(resident) / kScalarLanes);
    double copied = 0;
    double read = 0;
    double instructions = on_tensor_cores_ ? 0 : products;
    for (size_t side : {0, 1}) {
      const tir::TileAxis& other = side == 0 ? config.across : config.down;
      const auto tile = static_cast<double>(TileBytes(config, side));
      copied += tile;
      read += tile * static_cast<double>(on_tensor_cores_ ? other.groups : other.lanes);
      instructions += tile / static_cast<double>(BytesPerLoad(side)) * kInstructionsPerLoad;
    }
    const double times[] = {
        on_tensor_cores_ ? products * bytes / kTensorCoreBytesMultiplied / busy : 0,
        instructions / kScalarLanes / busy, (copied + read) / kSharedBytes, copied / kGlobalBytes};
    const double longest = *std::max_element(std::begin(times), std::end(times));
    return longest + (times[0] + times[1] + times[2] + times[3] - longest) * kUnhiddenShare;
  }

  double Cycles(const GemmConfig& config) const {
    auto product = [](std::initializer_list<int64_t> factors) {
      double result = 1;
      for (int64_t factor : factors) result *= static_cast<double>(factor);
      return result;
    };
    const auto units = static_cast<double>(gpu_.limits.compute_units);
    const int64_t threads = config.tiling().threads();
    const double blocks = std::ceil(product({batch_, CeilDiv(rows_, config.rows),
                                             CeilDiv(columns_, config.columns), config.splits}) /
                                    units);
    const int64_t room =
        std::min({gpu_.limits.shared_bytes / SharedBytes(config),
                  kRegisters / (RegistersPerThread(config) * threads), kMostResidentBlocks});
    const double resident = std::clamp(blocks, 1.0, std::max(1.0, static_cast<double>(room)));
    const double waves = std::ceil(blocks / resident);

    const double work = StepCycles(config, static_cast<int64_t>(resident) * threads);
    const double wait = kGlobalLatency / static_cast<double>(config.stages - 1);
    const double step = std::max(blocks * work, waves * wait) + waves * kBarrierLatency;
    const int64_t sum_bytes = product_.total.dtype().bytes();
    double cycles =
        step * static_cast<double>(CeilDiv(CeilDiv(depth_, config.depth), config.splits)) +
        waves * kGlobalLatency +
        blocks * product({config.rows, config.columns, sum_bytes}) / kGlobalBytes;
    if (config.splits == 1) return cycles;
    return cycles + kKernelLatency +
           product({batch_, rows_, columns_, config.splits, sum_bytes}) / units / kGlobalBytes;
  }

  /// Partial sums need room, which must be known to be modest.
  bool MaySplit(int64_t splits) const {
    std::vector<tir::Expr> extents = ExtentsOf(product_.batch);
    extents.insert(extents.end(), {product_.row.extent, product_.column.extent});
    std::optional<int64_t> outputs = tir::AsInt(tir::Product(extents));
    return outputs &&
           *outputs <= gpu_.limits.buffer_bytes / splits / product_.total.dtype().bytes();
  }

  void Consider(GemmConfig config) {
    const runtime::GpuLimits& limits = gpu_.limits;
    if (config.tiling().threads() > std::min(limits.threads_per_block, limits.threads[0]) ||
        SharedBytes(config) > limits.shared_bytes || RegistersPerThread(config) > kRegisterBudget)
      return;
    for (int64_t splits : kSplits) {
      if (splits > 1 && !MaySplit(splits)) break;
      config.splits = splits;
      const double cycles = Cycles(config);
      if (best_ && cycles >= fewest_cycles_) continue;
      best_ = config;
      fewest_cycles_ = cycles;
    }
  }

  const MatrixProduct& product_;
  const target::GpuFacts& gpu_;
  bool on_tensor_cores_;
  int64_t batch_, rows_, columns_, depth_;
  std::optional<GemmConfig> best_;
  double fewest_cycles_ = 0;
};

}  // namespace

GemmConfig ChooseGemmConfig(const MatrixProduct& product, const target::GpuFacts& gpu) {
  return Chooser(product, gpu).Choose();
}

}  // namespace tvm::kernels::gpu
