#include "runtime/library.h"

#include "runtime/kernel_function.h"
#include "runtime/model/model_functions.h"
#include "runtime/services.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

class LibraryModuleNode : public ModuleNode {
 public:
  LibraryModuleNode(std::shared_ptr<const Library> library,
                    std::map<std::string, std::string> sources)
      : library_(std::move(library)), sources_(std::move(sources)) {}

  const char* type_key() const override { return "library"; }

  PackedFunc GetFunction(const std::string& name) override {
    const std::vector<FunctionInfo>& functions = library_->artifact().manifest().functions;
    for (const FunctionInfo& function : functions) {
      const bool is_entry = functions.size() == 1 || function.name == "main";
      if (function.name == name || (is_entry && name == kEntryFunction)) {
        return KernelFunction(library_, function);
      }
    }
    return FindModelFunction(library_, name);
  }

  void ExportLibrary(const std::string& path) const override { library_->artifact().Save(path); }

  std::string GetSource(const std::string& format) const override {
    if (auto source = sources_.find(format); source != sources_.end()) return source->second;
    if (sources_.empty()) return ModuleNode::GetSource(format);
    std::vector<std::string> formats;
    for (const auto& source : sources_) formats.push_back('"' + source.first + '"');
    throw InvalidInput("this module has no source in the format \"", format, "\", only in ",
                       Join(formats), ".");
  }

 private:
  std::shared_ptr<const Library> library_;
  std::map<std::string, std::string> sources_;
};

}  // namespace

void Library::Load() const {
  const std::lock_guard lock(mutex_);
  if (code_) return;
  CheckHostCanRun(artifact_->manifest().cpu, artifact_->name());
  code_.emplace(artifact_->image(), artifact_->name());
  if (void* services = code_->FindSymbol(std::string(abi::kServicesSymbol))) {
    *static_cast<const abi::Services**>(services) = &RuntimeServices();
  }
}

void* Library::Symbol(const std::string& name) const {
  Load();
  if (void* address = code_->FindSymbol(name)) return address;
  throw InvalidInput(artifact_->name(), " is damaged: it has no symbol \"", name, "\".");
}

Module LibraryModule(std::shared_ptr<const Artifact> artifact,
                     std::map<std::string, std::string> sources) {
  auto library = std::make_shared<const Library>(std::move(artifact));
  return Module(std::make_shared<LibraryModuleNode>(std::move(library), std::move(sources)));
}

Module Module::LoadFromFile(const std::string& path) {
  auto library = std::make_shared<const Library>(Artifact::Open(path));
  library->Load();
  return Module(std::make_shared<LibraryModuleNode>(std::move(library),
                                                    std::map<std::string, std::string>()));
}

}  // namespace tvm::runtime
