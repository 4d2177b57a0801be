#include "runtime/os/vendor_library.h"

#include <dlfcn.h>

#include "support/error.h"

namespace tvm::runtime {

VendorLibrary::VendorLibrary(const std::vector<std::string>& names, const std::string& remedy) {
  std::string reason;
  for (const std::string& name : names) {
    name_ = name;
    handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    reason = dlerror();
  }
  throw DeviceError(reason, ". ", remedy);
}

void* VendorLibrary::Find(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) throw DeviceError(name_, " is too old: it has no ", symbol, ".");
  return address;
}

}  // namespace tvm::runtime
