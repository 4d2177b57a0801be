#include <algorithm>

#include "graph/structural.h"
#include "ir/identity_map.h"
#include "tir/equality.h"
#include "tir/traverse.h"

namespace tvm::graph {
namespace {

class Verifier {
 public:
  void Verify(const Function& function) {
    const Region& body = function.body;
    const size_t states = function.states.size();
    Expect(body.params.size() == function.input_names.size() + states, "inputs lack names");
    Expect(body.results.size() == function.output_names.size() + states, "outputs lack names");
    for (const Value& param : body.params)
      for (const tir::Expr& extent : param.shape()) BindIfNew(extent);
    Verify(body);
    for (size_t i = 0; i < states; ++i) {
      const Value& initial = function.states[i].initial;
      Expect(initial.is_constant(), "a state does not start as a constant");
      ExpectType(body.params[function.input_names.size() + i], initial->type);
      ExpectType(body.results[function.output_names.size() + i], initial->type);
    }
  }

 private:
  void Verify(const Region& region) {
    const size_t outer_symbols = symbol_stack_.size();
    ir::IdentitySet<Value> defined;
    const auto define = [&](const Value& value) {
      Expect(!value.is_constant(), "a constant is a parameter or an output");
      Expect(defined.insert(value).second, "a value is defined twice");
      ExpectBound(value.shape());
    };
    const auto use = [&](const Value& value) {
      if (!value.is_constant() && defined.count(value) == 0)
        Fail(Text("the value ", value->name, " is used before it is defined"));
    };

    for (const Value& param : region.params) define(param);
    const Node* outer_node = node_;
    for (const Node& node : region.nodes) {
      node_ = &node;
      for (const Value& input : node.inputs) use(input);
      if (node.op == &kLoop) {
        for (const tir::Expr& symbol : node.attributes.GetOr<Exprs>("symbols", {}))
          Expect(BindIfNew(symbol), "a symbol is bound twice");
      }
      for (const Region& nested : node.regions) Verify(nested);
      Verify(node);
      for (const Value& output : node.outputs) define(output);
    }
    node_ = outer_node;
    for (const Value& result : region.results) use(result);

    for (; symbol_stack_.size() > outer_symbols; symbol_stack_.pop_back())
      symbols_.erase(symbol_stack_.back());
  }

  void Verify(const Node& node) {
    if (node.op == &kBindSymbols) {
      Expect(node.inputs.size() == 1 && node.inputs[0].dtype() == tir::kIndexType,
             "it needs one int64 input");
      for (const tir::Expr& symbol : node.attributes.Get<Exprs>("symbols"))
        Expect(BindIfNew(symbol), "a symbol is bound twice");
    }
    if (node.op == &kIf) VerifyIf(node);
    if (node.op == &kLoop) VerifyLoop(node);
    if (node.op->define) VerifyDefinition(node);
    if (node.op->procedure) Expect(node.procedure != nullptr, "it lacks its procedure");
    for (const auto& [name, attribute] : node.attributes.entries)
      if (const auto* exprs = std::get_if<Exprs>(&attribute)) ExpectBound(*exprs);
  }

  void VerifyDefinition(const Node& node) {
    Expect(node.definition != nullptr, "it lacks its definition");
    ExpectTypes(node.inputs, node.definition->inputs);
    ExpectTypes(node.outputs, node.definition->outputs);
  }

  void VerifyIf(const Node& node) {
    Expect(node.regions.size() == 2 && !node.inputs.empty() && node.inputs[0].dtype().is_bool(),
           "it needs a condition and two regions");
    for (const Region& region : node.regions) {
      Expect(region.params.size() + 1 == node.inputs.size(), "a branch has the wrong parameters");
      Expect(region.results.size() == node.outputs.size(), "a branch has the wrong results");
      for (size_t i = 0; i < region.params.size(); ++i)
        ExpectType(node.inputs[i + 1], region.params[i]->type);
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        const Value& result = region.results[i];
        Expect(result.dtype() == node.outputs[i].dtype() && result.rank() == node.outputs[i].rank(),
               "a branch's result has the wrong type");
      }
    }
    for (const Value& output : node.outputs)
      for (const tir::Expr& extent : output.shape()) BindIfNew(extent);
  }

  void VerifyLoop(const Node& node) {
    const auto carried = static_cast<size_t>(node.attributes.Get<int64_t>("carried"));
    Expect(node.regions.size() == 1 && node.inputs.size() >= carried + 2 &&
               node.outputs.size() >= carried,
           "it needs a trip count, a condition, its carried values and one region");
    const Region& body = node.regions[0];
    Expect(body.params.size() == node.inputs.size(), "the body has the wrong parameters");
    Expect(body.results.size() == node.outputs.size() + 1, "the body has the wrong results");
    const auto own_sizes = node.attributes.GetOr<Exprs>("symbols", {});
    for (size_t i = 0; i < node.inputs.size(); ++i)
      ExpectType(node.inputs[i], body.params[i]->type, own_sizes);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      TensorType each = node.outputs[i]->type;
      if (i < carried) {
        ExpectType(body.params[i + 2], each);
      } else {
        Expect(each.rank() > 0, "a stack is a scalar");
        BindIfNew(each.shape[0]);
        each.shape.erase(each.shape.begin());
      }
      ExpectType(body.results[i + 1], each, own_sizes);
    }
  }

  bool BindIfNew(const tir::Expr& expr) {
    const tir::Var symbol = tir::Var::From(expr);
    if (!symbol.defined() || !symbols_.insert(symbol).second) return false;
    symbol_stack_.push_back(symbol);
    return true;
  }

  void ExpectBound(const Exprs& exprs) const {
    for (const tir::Expr& expr : exprs)
      for (const tir::Var& symbol : tir::FreeVars(expr))
        if (symbols_.count(symbol) == 0) Fail(Text("the symbol ", symbol->name, " is not bound"));
  }

  void ExpectTypes(const std::vector<Value>& values,
                   const std::vector<tir::Buffer>& tensors) const {
    Expect(values.size() == tensors.size(), "its definition has other inputs or outputs");
    for (size_t i = 0; i < values.size(); ++i)
      ExpectType(values[i], {tensors[i]->dtype, tensors[i]->shape});
  }

  /// A dimension of `type` that is one of `wildcards` stands for any size.
  void ExpectType(const Value& value, TensorType type, const Exprs& wildcards = {}) const {
    for (int axis = 0; axis < std::min(type.rank(), value.rank()); ++axis) {
      for (const tir::Expr& wildcard : wildcards)
        if (type.shape[axis].same_as(wildcard)) type.shape[axis] = value.shape()[axis];
    }
    if (!SameLogicalType(value->type, type)) Fail(Text(value->type, " stands for ", type));
  }

  void Expect(bool condition, const char* fault) const {
    if (!condition) Fail(fault);
  }

  [[noreturn]] void Fail(const std::string& fault) const {
    if (node_ == nullptr) throw InternalError("invalid graph: ", fault);
    throw InternalError("invalid graph at ", node_->op->name, " ", ListText(node_->sources), ": ",
                        fault);
  }

  const Node* node_ = nullptr;
  ir::IdentitySet<tir::Var> symbols_;
  /// The same symbols in the order of their binding, so that a region can drop its own.
  std::vector<tir::Var> symbol_stack_;
};

}  // namespace

void Verify(const Function& function) { Verifier().Verify(function); }

}  // namespace tvm::graph
