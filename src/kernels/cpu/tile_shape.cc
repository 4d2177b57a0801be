#include "kernels/cpu/tile_shape.h"

#include <algorithm>
#include <limits>

#include "kernels/cpu/loops.h"
#include "kernels/estimate.h"

namespace tvm::kernels::cpu {
namespace {

// The rest of the core that the cost formula assumes.
constexpr double kLoadsPerCycle = 2;
constexpr double kMultiplyAddLatency = 4;
/// Loads that fit beside the arithmetic still miss the cache at times, so fewer is better.
constexpr double kCyclesPerHiddenLoad = 0.05;
/// Each row may need an address register of its own.
constexpr int kMostTileRows = 8;
constexpr int kMostTileVectors = 8;

/// For one step of the reduction.
double TileCycles(double rows, int vectors) {
  double loads = rows + vectors;
  return std::max({rows * vectors / kMultiplyAddsPerCycle, loads / kLoadsPerCycle,
                   kMultiplyAddLatency}) +
         loads * kCyclesPerHiddenLoad;
}

}  // namespace

TileShape ChooseTileShape(int64_t rows, int64_t columns, DataType dtype,
                          const target::CpuFacts& cpu) {
  rows = std::max<int64_t>(rows, 1);
  int lanes = LanesOf(dtype, cpu);
  // Beside the sums stand one broadcast and, without a fused multiply-add, one product.
  int registers = cpu.vector_registers - (cpu.has_fused_multiply_add ? 1 : 2);
  TileShape best{1, 1, lanes};
  double fewest_cycles = std::numeric_limits<double>::infinity();
  for (int vectors = 1; vectors <= kMostTileVectors; ++vectors) {
    // A single row uses each vector of the right operand once, so it need not keep them.
    int height = rows == 1 ? 1 : std::min(registers / vectors - 1, kMostTileRows);
    if (height < 1) break;
    auto row_tiles = static_cast<double>(CeilDiv(rows, height));
    auto panels = static_cast<double>(CeilDiv(columns, int64_t{vectors} * lanes));
    double cycles = row_tiles * panels * TileCycles(static_cast<double>(rows) / row_tiles, vectors);
    if (cycles < fewest_cycles) {
      fewest_cycles = cycles;
      best = {height, vectors, lanes};
    }
  }
  return best;
}

}  // namespace tvm::kernels::cpu
