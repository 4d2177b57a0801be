#include "target/target.h"

#include <algorithm>

#include "target/options.h"

namespace tvm::target {

bool Target::Has(std::string_view feature) const {
  return std::find(features.begin(), features.end(), feature) != features.end();
}

Target Host() { return MakeTarget({.kind = "llvm"}); }

}  // namespace tvm::target
