#include "runtime/model_functions.h"

namespace tvm::runtime {

PackedFunc FindModelFunction(const std::shared_ptr<const Library>& /*library*/,
                             const std::string& /*name*/) {
  return nullptr;
}

}  // namespace tvm::runtime
