#pragma once

#include <memory>
#include <string>

#include "runtime/library.h"

namespace tvm::runtime {

/// The function of that name that the library's model offers, or a null one.
PackedFunc FindModelFunction(const std::shared_ptr<const Library>& library,
                             const std::string& name);

}  // namespace tvm::runtime
