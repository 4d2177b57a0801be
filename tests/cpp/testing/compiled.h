#pragma once

#include <memory>
#include <string>
#include <vector>

#include "codegen/codegen.h"
#include "runtime/library.h"
#include "tir/interpreter.h"

namespace tvm::testing {

/// Functions in one native library, called as `tir::Interpret` is. Compiling many at once costs
/// little more than compiling one.
class Compiled {
 public:
  explicit Compiled(std::vector<tir::PrimFunc> funcs,
                    const target::Target& target = target::Host());

  /// Runs the function at that position, which errors call "f<position>". Throws if it fails.
  void Run(size_t position, const std::vector<tir::Argument>& arguments) const;

  runtime::abi::Function Function(size_t position) const;
  const runtime::Library& library() const { return *library_; }

 private:
  std::vector<tir::PrimFunc> funcs_;
  std::unique_ptr<runtime::Library> library_;
};

inline void CompileAndRun(const tir::PrimFunc& func, const std::vector<tir::Argument>& arguments,
                          const target::Target& target = target::Host()) {
  Compiled({func}, target).Run(0, arguments);
}

/// Loads an image that was built for `target`.
std::unique_ptr<runtime::Library> Load(const codegen::Image& image, const target::Target& target);

/// A function's listing in one of the formats of `codegen::BuildImage`, or "" if there is none.
std::string ListingOf(const tir::PrimFunc& func, const std::string& format,
                      const target::Target& target = target::Host());

}  // namespace tvm::testing
