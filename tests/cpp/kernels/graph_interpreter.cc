#include "graph_interpreter.h"

#include <algorithm>

#include "graph/structural.h"
#include "kernels/kernel.h"
#include "tir/interpreter.h"
#include "tir/op.h"

namespace tvm::kernels {
namespace {

class GraphInterpreter {
 public:
  explicit GraphInterpreter(const tir::VarMap& symbols) : symbols_(symbols) {}

  Bytes& StorageOf(const graph::Value& value) {
    if (auto found = storage_.find(value); found != storage_.end()) return found->second;
    size_t size = Evaluate(value->type.StorageSize()) * value.dtype().bytes();
    Bytes bytes(size, std::byte{0xff});
    if (value.is_constant() && value->constant->recipe) {
      Run(*value->constant->recipe);
      bytes = StorageOf(value->constant->recipe->outputs[0]);
    } else if (value.is_constant()) {
      std::copy_n(value->constant->data.get(), size, bytes.begin());
    }
    return storage_[value] = bytes;
  }

  void Run(const graph::Node& node) {
    if (node.op == &graph::kCheck) return;
    if (node.op == &graph::kView) {
      Bytes& view = StorageOf(node.outputs[0]);
      int64_t offset = Evaluate(node.attributes.Get<graph::Exprs>("offset")[0]) *
                       node.outputs[0].dtype().bytes();
      std::copy_n(StorageOf(node.inputs[0]).begin() + offset, view.size(), view.begin());
      return;
    }
    tir::PrimFunc func = node.definition  ? WithSymbols(te::CreatePrimFunc(*node.definition))
                         : node.procedure ? WithSymbols(node.procedure->func)
                                          : node.attributes.Get<tir::PrimFunc>("kernel");
    bool in_place = node.procedure ? node.procedure->updates_in_place
                                   : node.attributes.GetOr<int64_t>("in_place", 0) != 0;
    std::vector<graph::Value> tensors(node.inputs.begin() + (in_place ? 1 : 0), node.inputs.end());
    size_t initialized = node.inputs.size();
    if (in_place) StorageOf(node.outputs[0]) = Bytes(StorageOf(node.inputs[0]));
    tensors.insert(tensors.end(), node.outputs.begin(), node.outputs.end());
    std::vector<tir::Argument> arguments;
    for (size_t i = 0; i < func->params.size(); ++i) {
      if (i >= tensors.size()) {
        arguments.emplace_back(
            Evaluate(node.op == &graph::kCallKernel
                         ? node.attributes.Get<graph::Exprs>("symbols").at(i - tensors.size())
                         : std::get<tir::Var>(func->params[i])));
        continue;
      }
      tir::ArrayArgument array{StorageOf(tensors[i]).data(), {}, i < initialized};
      for (const tir::Expr& extent : std::get<tir::Buffer>(func->params[i])->shape)
        array.shape.push_back(Evaluate(extent));
      arguments.emplace_back(array);
    }
    tir::Interpret(func, arguments);
  }

 private:
  int64_t Evaluate(const tir::Expr& expr) const {
    return tir::AsInt(tir::Substitute(expr, symbols_)).value();
  }

  static tir::PrimFunc WithSymbols(const tir::PrimFunc& func) {
    std::vector<tir::Buffer> buffers;
    for (const tir::Param& param : func->params) buffers.push_back(std::get<tir::Buffer>(param));
    std::vector<tir::Param> params = func->params;
    for (const tir::Var& symbol : FreeSymbols(buffers, func->body)) params.emplace_back(symbol);
    return tir::PrimFuncNode{params, func->body};
  }

  const tir::VarMap& symbols_;
  ir::IdentityMap<graph::Value, Bytes> storage_;
};

}  // namespace

std::vector<Bytes> InterpretGraph(const graph::Function& function, const std::vector<Bytes>& inputs,
                                  const tir::VarMap& symbols) {
  GraphInterpreter interpreter(symbols);
  for (size_t i = 0; i < inputs.size(); ++i)
    interpreter.StorageOf(function.body.params[i]) = inputs[i];
  for (const graph::Node& node : function.body.nodes) interpreter.Run(node);
  std::vector<Bytes> outputs;
  for (const graph::Value& result : function.body.results)
    outputs.push_back(interpreter.StorageOf(result));
  return outputs;
}

}  // namespace tvm::kernels
