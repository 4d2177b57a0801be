#pragma once

#include <tvm/runtime/data_type.h>

#include <cstdint>

#include "target/target.h"

namespace tvm::kernels::cpu {

/// Of whole vectors. Recent x86 and Arm cores are all close to this.
inline constexpr double kMultiplyAddsPerCycle = 2;

/// Sums that stay in registers: `rows` broadcast elements times `vectors` vectors.
struct TileShape {
  int rows;
  int vectors;
  int lanes;

  int columns() const { return vectors * lanes; }
};

/// The shape that takes the fewest cycles for a product with this many rows and columns.
TileShape ChooseTileShape(int64_t rows, int64_t columns, DataType dtype,
                          const target::CpuFacts& cpu);

}  // namespace tvm::kernels::cpu
