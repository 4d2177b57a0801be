#include "driver/compiled_module.h"

#include <utility>

#include "runtime/library.h"
#include "support/error.h"

namespace tvm::driver {
namespace {

class CompiledModuleNode : public runtime::ModuleNode {
 public:
  CompiledModuleNode(runtime::Module library, Sources sources)
      : library_(std::move(library)), sources_(std::move(sources)) {}

  const char* type_key() const override { return library_->type_key(); }

  runtime::PackedFunc GetFunction(const std::string& name) override {
    return library_.GetFunction(name);
  }

  void ExportLibrary(const std::string& path) const override { library_->ExportLibrary(path); }

  std::string GetSource(const std::string& format) const override {
    if (format == "graph") return sources_.graph;
    if (format == "host") return sources_.host;
    // A back end has only one of the two formats that can be the default.
    std::vector<std::string> formats{format};
    if (format.empty()) formats = {"ll", "c"};
    const codegen::Image image = codegen::BuildImage(sources_.entries, sources_.target, formats);
    if (image.listings.empty()) {
      throw InvalidInput("this module has no code in the format \"", format,
                         "\". The formats are graph, host and tir, with ll and asm from LLVM, or c "
                         "from the C back end.");
    }
    return image.listings.front().text;
  }

 private:
  runtime::Module library_;
  Sources sources_;
};

}  // namespace

runtime::Module CompiledModule(std::shared_ptr<const runtime::Artifact> artifact, Sources sources) {
  return runtime::Module(std::make_shared<CompiledModuleNode>(
      runtime::LibraryModule(std::move(artifact)), std::move(sources)));
}

}  // namespace tvm::driver
