#include <algorithm>
#include <memory>

#include "evaluate/constant_set.h"
#include "graph/mapped_data.h"
#include "graph/structural.h"
#include "runtime/library.h"
#include "runtime/model/block_pool.h"
#include "runtime/model/slot_function.h"
#include "support/interrupt.h"
#include "tir/op.h"

namespace tvm::evaluate {
namespace {

using Memory = std::shared_ptr<const std::byte>;

std::unique_ptr<runtime::Library> LoadKernels(const KernelSet& kernels,
                                              const target::Target& host) {
  if (kernels.entries().empty()) return nullptr;
  const codegen::Image image = codegen::BuildImage(kernels.entries(), host);
  const runtime::Manifest manifest{{host.triple, host.features}, {}};
  return std::make_unique<runtime::Library>(runtime::ArtifactWriter(image.elf, manifest).Finish());
}

/// Data in a model's file lies wherever the format put it, and kernels need whole elements.
Memory AlignedTo(int alignment, const Memory& memory, int64_t bytes) {
  if (runtime::AsArgument(memory.get()) % alignment == 0) return memory;
  const std::shared_ptr<std::byte> copy = runtime::AcquireBlock(bytes).memory;
  std::copy_n(memory.get(), bytes, copy.get());
  return copy;
}

}  // namespace

/// Computes the items in order, holding each result until its last use.
class ConstantSet::Evaluation {
 public:
  explicit Evaluation(const ConstantSet& set)
      : set_(set), library_(LoadKernels(set.kernels_, set.host_)), uses_(set.items_.size()) {
    for (const size_t index : set.stored_) ++uses_[index];
    for (const Item& item : set.items_) {
      for (const size_t input : item.inputs) ++uses_[input];
    }
  }

  Memory Use(size_t index) {
    while (results_.size() <= index) {
      CheckInterrupt();
      results_.push_back(Compute(set_.items_[results_.size()]));
    }
    return --uses_[index] == 0 ? std::move(results_[index]) : results_[index];
  }

 private:
  Memory Compute(const Item& item) {
    if (item.kernel) return RunKernel(item, *item.value->constant->recipe);
    if (item.inputs.empty()) return graph::Borrow(item.value->constant->data, item.bytes);
    const Memory whole = Use(item.inputs[0]);
    return {whole, whole.get() + item.view_offset};
  }

  Memory RunKernel(const Item& item, const graph::Node& recipe) {
    const std::shared_ptr<std::byte> output = runtime::AcquireBlock(item.bytes).memory;
    const bool is_call = recipe.op == &graph::kCallKernel;
    const bool in_place = is_call && recipe.attributes.GetOr<int64_t>("in_place", 0) != 0;
    if (in_place) std::copy_n(Use(item.inputs[0]).get(), item.bytes, output.get());

    std::vector<Memory> inputs;
    std::vector<int64_t> arguments;
    for (size_t i = in_place ? 1 : 0; i < item.inputs.size(); ++i) {
      const size_t input = item.inputs[i];
      inputs.push_back(
          AlignedTo(recipe.inputs[i].dtype().bytes(), Use(input), set_.items_[input].bytes));
      arguments.push_back(runtime::AsArgument(inputs.back().get()));
    }
    arguments.push_back(runtime::AsArgument(output.get()));
    for (const tir::Expr& symbol : recipe.attributes.GetOr<graph::Exprs>("symbols", {})) {
      arguments.push_back(tir::AsInt(symbol).value());
    }

    void* code = library_->Symbol(set_.kernels_.entries()[*item.kernel].name);
    try {
      runtime::CallSlotFunction(reinterpret_cast<runtime::SlotFunction>(code), arguments.data());
    } catch (const Error& error) {
      const std::string origin = recipe.sources.empty() ? recipe.op->name : Join(recipe.sources);
      throw Error(error.kind(), origin + ": " + error.what());
    }
    return output;
  }

  const ConstantSet& set_;
  std::unique_ptr<runtime::Library> library_;
  std::vector<int> uses_;  ///< How many are still to come, for each item.
  std::vector<Memory> results_;
};

void ConstantSet::Evaluate(const std::function<void(std::string_view)>& write) const {
  Evaluation evaluation(*this);
  for (const size_t index : stored_) {
    const Memory memory = evaluation.Use(index);
    write({reinterpret_cast<const char*>(memory.get()), static_cast<size_t>(items_[index].bytes)});
  }
}

}  // namespace tvm::evaluate
