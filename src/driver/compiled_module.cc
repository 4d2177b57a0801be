#include "driver/compiled_module.h"

#include <algorithm>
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
    const std::vector<std::string> formats = codegen::ListingFormats(sources_.target);
    const std::string& chosen = format.empty() ? formats.front() : format;
    if (std::find(formats.begin(), formats.end(), chosen) == formats.end()) {
      throw InvalidInput("this module has no code in the format \"", format,
                         "\". Its formats are graph, host, ", Join(formats), ".");
    }
    const codegen::Image image = codegen::BuildImage(sources_.entries, sources_.target, {chosen});
    return image.listings.empty() ? "" : image.listings.front().text;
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
