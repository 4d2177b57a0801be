#pragma once

#include <array>
#include <iosfwd>
#include <string>
#include <vector>

#include "runtime/gpu/device_code.h"
#include "tir/function.h"

namespace tvm::lower {

/// What one thread of a GPU kernel does. `body` is in the flat form of lower/lower.h, and also:
///
/// - Loops are serial, and it has no `Assert`, `View`, `Tile`, `kCheckedIndex` or `kPrefetch`.
///   `kAddressOf` is only ever a place of an `Instruction`.
/// - Indices and loop variables may be int32 as well as int64.
/// - It allocates only local buffers, of constant size.
/// - Every value is a scalar, except in a vector copy: a store of a load, both with ramps of stride
///   1 and no mask. A copy is of 4, 8 or 16 bytes, and aligned to its size at both ends, given that
///   every buffer is aligned to 16.
/// - exp, log, tanh and erf of float32 may be left to the code generator, which must keep to the
///   bounds in docs/semantics.md.
struct DeviceKernel {
  std::string name;
  /// Global buffers and int64 variables. No buffer that is written overlaps another, if
  /// `unaliased`.
  std::vector<tir::Param> params;
  bool unaliased = false;
  /// The thread's position along x, y and z, as int32.
  std::array<tir::Var, 3> block_index;
  std::array<tir::Var, 3> thread_index;
  std::array<int64_t, 3> threads{1, 1, 1};
  std::vector<tir::Buffer> shared{};  ///< Each has one dimension, a constant.
  tir::Stmt body{};
  /// As in runtime::KernelInfo. `params` ends with the two that failures need.
  std::vector<runtime::KernelFailure> failures{};
};

/// Prints as TVMScript, inside loops over its blocks and threads.
std::ostream& operator<<(std::ostream& stream, const DeviceKernel& kernel);

}  // namespace tvm::lower
