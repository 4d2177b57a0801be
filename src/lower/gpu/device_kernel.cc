#include "lower/gpu/device_kernel.h"

#include <ostream>

#include "lower/gpu/grid.h"
#include "tir/printer.h"

namespace tvm::lower {

std::ostream& operator<<(std::ostream& stream, const DeviceKernel& kernel) {
  Grid grid(kernel.body);
  for (auto buffer = kernel.shared.rbegin(); buffer != kernel.shared.rend(); ++buffer) {
    grid.body = tir::Allocate{{}, *buffer, grid.body};
  }
  std::vector<tir::Param> params = kernel.params;
  for (size_t axis = 0; axis < 3; ++axis) {
    const tir::Var blocks(std::string("blocks_") + "xyz"[axis]);
    params.emplace_back(blocks);
    grid.blocks[axis] = {kernel.block_index[axis], blocks};
    grid.threads[axis] = {kernel.thread_index[axis], kernel.threads[axis]};
  }
  return stream << tir::Script(tir::PrimFuncNode{params, grid.Nest()}, kernel.name);
}

}  // namespace tvm::lower
