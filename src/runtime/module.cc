#include <tvm/runtime/module.h>

#include "runtime/public_call.h"
#include "support/error.h"

namespace tvm::runtime {

void ModuleNode::ExportLibrary(const std::string& /*path*/) const {
  ThrowToCaller(Unsupported("a module of the kind \"", type_key(), "\" cannot be exported."));
}

std::string ModuleNode::GetSource(const std::string& /*format*/) const {
  ThrowToCaller(Unsupported("this module has no source: only a freshly compiled one does."));
}

PackedFunc Module::GetFunction(const std::string& name) const {
  return PublicCall([&] { return (*this)->GetFunction(name); });
}

ModuleNode* Module::operator->() const {
  if (!defined()) ThrowToCaller(InvalidInput("this Module is null."));
  return node_.get();
}

}  // namespace tvm::runtime
