#include "testing/compiled.h"

#include <deque>

#include "runtime/services.h"
#include "support/text.h"

namespace tvm::testing {

namespace abi = runtime::abi;

Compiled::Compiled(std::vector<tir::PrimFunc> funcs, const target::Target& target)
    : funcs_(std::move(funcs)) {
  std::vector<codegen::Entry> entries;
  for (const tir::PrimFunc& func : funcs_) {
    entries.push_back({Text("f", entries.size()), func, codegen::Convention::kPacked});
  }
  library_ = Load(codegen::BuildImage(entries, target), target);
}

abi::Function Compiled::Function(size_t position) const {
  return library_->Function(Text(abi::kFunctionPrefix, "f", position));
}

void Compiled::Run(size_t position, const std::vector<tir::Argument>& arguments) const {
  std::deque<DLTensor> tensors;
  std::vector<abi::Any> values(arguments.size());
  for (size_t index = 0; index < arguments.size(); ++index) {
    abi::Any& value = values[index];
    if (const auto* array = std::get_if<tir::ArrayArgument>(&arguments[index])) {
      value.type_index = abi::kTensorPointer;
      value.pointer = &tensors.emplace_back(
          DLTensor{.data = array->data,
                   .device = {kDLCPU, 0},
                   .ndim = static_cast<int>(array->shape.size()),
                   .dtype = std::get<tir::Buffer>(funcs_.at(position)->params.at(index))->dtype,
                   .shape = const_cast<int64_t*>(array->shape.data())});
    } else if (const auto* integer = std::get_if<int64_t>(&arguments[index])) {
      value.type_index = abi::kInt;
      value.integer = *integer;
    } else {
      value.type_index = abi::kFloat;
      value.real = std::get<double>(arguments[index]);
    }
  }
  runtime::CallGenerated(Function(position), values);
}

std::unique_ptr<runtime::Library> Load(const codegen::Image& image, const target::Target& target) {
  runtime::ArtifactWriter writer(image.elf, {.cpu = {target.triple, target.features}});
  return std::make_unique<runtime::Library>(writer.Finish());
}

std::string ListingOf(const tir::PrimFunc& func, const std::string& format,
                      const target::Target& target) {
  codegen::Image image =
      codegen::BuildImage({{"f", func, codegen::Convention::kPacked}}, target, {format});
  return image.listings.empty() ? "" : image.listings[0].text;
}

}  // namespace tvm::testing
