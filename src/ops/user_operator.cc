#include "ops/user_operator.h"

#include <algorithm>
#include <span>

#include "ir/script.h"
#include "ops/operands.h"
#include "te/read_definition.h"
#include "tir/traverse.h"

namespace tvm::ops {
namespace {

using graph::Value;
using te::Stage;
using Tensors = ir::IdentityMap<Tensor, Tensor>;

/// Fusion reads an expression as a tree, which doubles with each value that is used twice.
constexpr int64_t kLargestTree = 20'000;

Expr Transplanted(const Expr& value, const tir::VarMap& variables, const Tensors& tensors) {
  return tir::RewriteExprs(tir::Substitute(value, variables), [&](const Expr& expr) {
    const auto* load = expr.As<tir::Load>();
    return load != nullptr ? tensors.at(load->buffer)(load->indices) : expr;
  });
}

Shape ReductionExtents(const Stage& stage) {
  Shape extents;
  for (const te::Axis& axis : stage.reduction_axes) extents.push_back(axis.extent);
  return extents;
}

/// The product of two 16-bit floats is exact in the float32 that sums it, as in our own matmul.
Expr WithWideFactors(const Expr& term) {
  const auto* cast = term.As<tir::Cast>();
  const auto* product = cast != nullptr ? cast->value.As<tir::Binary>() : nullptr;
  if (product == nullptr || product->op != BinaryOp::kMul || !product->dtype.is_floating())
    return term;
  const Expr wide = Widened(product->a) * Widened(product->b);
  return wide.dtype() == term.dtype() ? wide : term;
}

/// Writes the stage anew, with these sizes and reading these tensors.
Tensor Rewritten(Operands& operands, const Stage& stage, tir::VarMap variables,
                 const Tensors& tensors) {
  const Shape shape = tir::Substitute(stage.output->shape, variables);
  const Shape extents = tir::Substitute(ReductionExtents(stage), variables);
  for (const Expr& size : shape)
    operands.Require(size >= 0, stage.output->name + " would have the size {}", {size});
  const auto element = [&](const Indices& i) {
    for (size_t axis = 0; axis < i.size(); ++axis) variables[stage.axes[axis]] = i[axis];
    return Transplanted(stage.value, variables, tensors);
  };
  if (!stage.reducer) return operands.Compute(stage.output->name, shape, element);
  return operands.Reduce(stage.output->name, *stage.reducer, shape, extents,
                         [&](const Indices& i, const Indices& k) {
                           for (size_t axis = 0; axis < k.size(); ++axis)
                             variables[stage.reduction_axes[axis].var] = k[axis];
                           return WithWideFactors(element(i));
                         });
}

/// The attribute "function" takes the "sizes", then the inputs, and then one output.
Tensor DefineStages(Operands& operands) {
  const auto& func = operands.attributes.Get<tir::PrimFunc>("function");
  const Exprs& sizes = operands.attributes.Get<Exprs>("sizes");
  tir::VarMap variables;
  for (size_t i = 0; i < sizes.size(); ++i)
    variables[std::get<tir::Var>(func->params[i])] = sizes[i];
  const te::Definition definition = te::ReadDefinition(func);
  Tensors tensors;
  for (size_t i = 0; i < definition.inputs.size(); ++i)
    tensors[definition.inputs[i]] = operands.input(i);
  for (const Stage& stage : definition.stages)
    tensors[stage.output] = Rewritten(operands, stage, variables, tensors);
  return tensors.at(definition.outputs.at(0));
}

const Operator kStages{"te", DefineStages};

/// Whether each stage stays small when those that do not reduce are written into their readers.
bool IsSmall(std::span<const Stage> stages) {
  ir::IdentityMap<Expr, int64_t> sizes;
  ir::IdentityMap<Tensor, int64_t> inlined;
  for (const Stage& stage : stages) {
    tir::VisitExprs(stage.value, [&](const Expr& expr) {
      const auto* load = expr.As<tir::Load>();
      int64_t size = 1 + (load != nullptr ? inlined[load->buffer] : 0);
      tir::ForEachChild(expr, [&](const Expr& child) { size += sizes[child]; });
      // It stands for a larger tree, and would hide from the templates which axes an index uses.
      if (expr.As<tir::Let>() != nullptr) size = kLargestTree;
      sizes[expr] = std::min(size, kLargestTree);
    });
    if (sizes[stage.value] == kLargestTree) return false;
    if (!stage.reducer) inlined[stage.output] = sizes[stage.value];
  }
  return true;
}

/// Whether the stages reduce each row to a few statistics, and then give a row of the same length.
bool IsNormalization(const te::Definition& definition) {
  if (definition.outputs.size() != 1 || !IsSmall(definition.stages)) return false;
  const Expr elements = tir::Product(definition.outputs[0]->shape);
  Expr rows;
  for (const Stage& stage : definition.stages) {
    if (!stage.reducer) continue;
    const Expr own_rows = tir::Product(stage.output->shape);
    if (!rows.defined()) rows = own_rows;
    if (!arith::CanProveEqual(own_rows, rows) ||
        !arith::CanProveEqual(rows * tir::Product(ReductionExtents(stage)), elements))
      return false;
  }
  return rows.defined() && !tir::IsInt(rows, 1);
}

class StageEmitter {
 public:
  StageEmitter(graph::Builder& builder, const tir::PrimFunc& func, const Exprs& sizes)
      : builder_(builder) {
    size_t next = 0;
    for (const tir::Param& param : func->params) {
      if (const auto* variable = std::get_if<tir::Var>(&param))
        sizes_[*variable] = sizes.at(next++);
    }
  }

  void Bind(const Tensor& tensor, const Value& value) { values_[tensor] = value; }
  const Value& ValueOf(const Tensor& tensor) const { return values_.at(tensor); }

  /// One node, whose result is the last stage.
  void Emit(std::span<const Stage> stages) {
    const Tensor& output = stages.back().output;
    if (!IsSmall(stages)) {
      throw Unsupported("the expression of ", ir::Quoted(output->name), " has over ", kLargestTree,
                        " terms when written out. Divide it among several te.compute");
    }
    const std::vector<Tensor> read = InputsOf(stages);
    std::vector<tir::Param> params(read.begin(), read.end());
    params.emplace_back(output);
    tir::PrimFuncNode func =
        *te::CreatePrimFunc({{}, {stages.begin(), stages.end()}}, params).get();

    Exprs sizes;
    for (const tir::Var& variable : VariablesOf(func)) {
      if (!sizes_.contains(variable)) {
        throw InvalidInput(ir::Quoted(output->name), " uses the variable ",
                           ir::Quoted(variable->name),
                           ", which has no value. Take sizes from the shapes of the arguments");
      }
      func.params.emplace(func.params.begin() + std::ssize(sizes), variable);
      sizes.push_back(sizes_.at(variable));
    }
    std::vector<Value> inputs;
    for (const Tensor& tensor : read) inputs.push_back(ValueOf(tensor));
    values_[output] =
        builder_.Emit(kStages, inputs, {{"function", tir::PrimFunc(func)}, {"sizes", sizes}});
  }

 private:
  std::vector<Tensor> InputsOf(std::span<const Stage> stages) const {
    std::vector<Tensor> inputs;
    ir::IdentitySet<Tensor> seen;
    for (const Stage& stage : stages) {
      tir::VisitExprs(stage.value, [&](const Expr& expr) {
        const auto* load = expr.As<tir::Load>();
        if (load != nullptr && values_.contains(load->buffer) && seen.insert(load->buffer).second)
          inputs.push_back(load->buffer);
      });
    }
    return inputs;
  }

  static std::vector<tir::Var> VariablesOf(const tir::PrimFuncNode& func) {
    std::vector<tir::Stmt> uses{func.body};
    for (const tir::Param& param : func.params) {
      for (const Expr& size : std::get<Tensor>(param)->shape)
        uses.emplace_back(tir::Evaluate{{}, size});
    }
    return tir::FreeVars(tir::Stmt(tir::Sequence{{}, uses}));
  }

  graph::Builder& builder_;
  tir::VarMap sizes_;
  ir::IdentityMap<Tensor, Value> values_;
};

}  // namespace

bool FitsUserOperator(const tir::PrimFunc& func) {
  const std::optional<te::Definition> definition = te::PlainDefinition(func);
  return definition &&
         std::all_of(definition->stages.begin(), definition->stages.end(), [](const Stage& stage) {
           return IsSmall({&stage, 1});
         });
}

std::vector<Value> EmitUserOperator(graph::Builder& builder, const tir::PrimFunc& func,
                                    const std::vector<Value>& inputs, const Exprs& sizes) {
  const te::Definition definition = te::ReadDefinition(func);
  StageEmitter emitter(builder, func, sizes);
  for (size_t i = 0; i < definition.inputs.size(); ++i)
    emitter.Bind(definition.inputs[i], inputs.at(i));
  if (IsNormalization(definition)) {
    emitter.Emit(definition.stages);
  } else {
    for (const Stage& stage : definition.stages) emitter.Emit({&stage, 1});
  }
  std::vector<Value> outputs;
  for (const Tensor& output : definition.outputs) outputs.push_back(emitter.ValueOf(output));
  return outputs;
}

}  // namespace tvm::ops
