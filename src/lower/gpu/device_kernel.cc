#include "lower/gpu/device_kernel.h"

#include <ostream>

#include "lower/gpu/grid.h"
#include "tir/printer.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

/// A kernel is not passed a size that only its buffers' shapes use, but its text must declare it.
std::vector<tir::Param> WithSizes(const std::vector<tir::Param>& params) {
  ir::IdentitySet<tir::Var> declared;
  std::vector<tir::Expr> extents;
  for (const tir::Param& param : params) {
    if (const auto* buffer = std::get_if<tir::Buffer>(&param)) {
      extents.insert(extents.end(), (*buffer)->shape.begin(), (*buffer)->shape.end());
    } else {
      declared.insert(std::get<tir::Var>(param));
    }
  }
  std::vector<tir::Param> result = params;
  for (const tir::Expr& extent : extents) {
    for (const tir::Var& size : tir::FreeVars(extent)) {
      if (declared.insert(size).second) result.emplace_back(size);
    }
  }
  return result;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const DeviceKernel& kernel) {
  Grid grid(kernel.body);
  for (auto buffer = kernel.shared.rbegin(); buffer != kernel.shared.rend(); ++buffer) {
    grid.body = tir::Allocate{{}, *buffer, grid.body};
  }
  std::vector<tir::Param> params = WithSizes(kernel.params);
  for (size_t axis = 0; axis < 3; ++axis) {
    const tir::Var blocks(std::string("blocks_") + "xyz"[axis]);
    params.emplace_back(blocks);
    grid.blocks[axis] = {kernel.block_index[axis], blocks};
    grid.threads[axis] = {kernel.thread_index[axis], kernel.threads[axis]};
  }
  return stream << tir::Script(tir::PrimFuncNode{params, grid.Nest()}, kernel.name);
}

}  // namespace tvm::lower
