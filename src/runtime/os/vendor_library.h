#pragma once

#include <string>
#include <vector>

namespace tvm::runtime {

/// A library that a machine may lack, such as a GPU's driver. It stays loaded for good.
class VendorLibrary {
 public:
  /// Opens the first of `names` that loads. If none does, throws a DeviceError that ends in
  /// `remedy`.
  VendorLibrary(const std::vector<std::string>& names, const std::string& remedy);

  /// Sets `function` to the symbol's address. Throws a DeviceError if there is none.
  template <typename Function>
  void Bind(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(Find(symbol));
  }

 private:
  void* Find(const char* symbol) const;

  std::string name_;
  void* handle_ = nullptr;
};

}  // namespace tvm::runtime
