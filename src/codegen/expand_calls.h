#pragma once

#include <dlpack/dlpack.h>

#include "ir/identity_map.h"
#include "tir/stmt.h"

namespace tvm::codegen {

/// Leaves `kCallExtern` as the only external call of lowered host code, whose buffers are on
/// `device`. Its first argument is then a function's address, or names a service in the back end's
/// prelude. Adds to `on_stack` the buffers that it allocates for arguments.
tir::Stmt ExpandCalls(const tir::Stmt& body, DLDeviceType device,
                      ir::IdentitySet<tir::Buffer>& on_stack);

}  // namespace tvm::codegen
