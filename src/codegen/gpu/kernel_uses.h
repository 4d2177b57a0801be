#pragma once

#include "ir/identity_map.h"
#include "lower/gpu/device_kernel.h"

namespace tvm::codegen {

/// What a GPU's compiler should be told about how a kernel uses its buffers and loops.
class KernelUses {
 public:
  KernelUses() = default;
  explicit KernelUses(const lower::DeviceKernel& kernel);

  bool IsWritten(const tir::Buffer& buffer) const { return written_.contains(buffer); }
  /// Whether threads may pass values to one another through this parameter.
  bool CarriesMessages(const tir::Buffer& buffer) const;
  /// Whether the parameter may be marked as the only way to its memory.
  bool IsRestricted(const tir::Buffer& buffer) const;
  /// Whether the loop must be unrolled for a local buffer to stay in registers.
  bool NeedsUnrolling(const tir::For& loop) const;

 private:
  ir::IdentitySet<tir::Buffer> written_;
  ir::IdentitySet<tir::Var> local_subscripts_;
  bool has_barrier_ = false;
  bool unaliased_ = false;
};

}  // namespace tvm::codegen
