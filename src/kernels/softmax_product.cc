#include "kernels/softmax_product.h"

#include <algorithm>

#include "kernels/contraction.h"
#include "tir/equality.h"
#include "tir/op.h"

namespace tvm::kernels {

using tir::Expr;

namespace {

/// The reductions and the last stage, with the other stages written out where they are read.
std::vector<te::Stage> WithoutElementwiseStages(std::vector<te::Stage> stages) {
  std::vector<te::Stage> kept;
  ir::IdentityMap<tir::Buffer, const te::Stage*> inlined;
  for (te::Stage& stage : stages) {
    stage.value = tir::RewriteExprs(stage.value, [&](const Expr& expr) {
      const auto* load = expr.As<tir::Load>();
      auto source = load != nullptr ? inlined.find(load->buffer) : inlined.end();
      return source == inlined.end() ? expr : te::ValueAt(*source->second, load->indices);
    });
    if (stage.reducer || &stage == &stages.back()) {
      kept.push_back(stage);
    } else {
      inlined[stage.output] = &stage;
    }
  }
  return kept;
}

/// `expr` with `var` for each load of `stage` at `indices`.
Expr Naming(const Expr& expr, const te::Stage& stage, const std::vector<Expr>& indices,
            const tir::Var& var) {
  return tir::RewriteExprs(expr, [&](const Expr& part) -> Expr {
    const auto* load = part.As<tir::Load>();
    bool matches = load != nullptr && load->buffer.same_as(stage.output) &&
                   tir::StructuralEqual(load->indices, indices);
    return matches ? var : part;
  });
}

bool ReadsOnlyInputs(const Expr& expr, const Computation& computation) {
  std::vector<const tir::Load*> loads = LoadsOf(expr);
  return std::all_of(loads.begin(), loads.end(), [&](const tir::Load* load) {
    return computation.InputIndex(load->buffer) >= 0;
  });
}

bool Reduces(const te::Stage& stage, tir::BinaryOp reducer, size_t rank) {
  return stage.reducer == reducer && stage.axes.size() == rank && stage.reduction_axes.size() == 1;
}

}  // namespace

std::optional<SoftmaxProduct> MatchSoftmaxProduct(const Computation& computation,
                                                  const RowProgram& program) {
  using tir::BinaryOp;
  const std::vector<te::Stage> stages = WithoutElementwiseStages(program.stages);
  if (stages.size() != 5) return std::nullopt;
  const te::Stage &products = stages[0], &maximum = stages[1], &total = stages[2],
                  &weighing = stages[3], &last = stages[4];
  if (!Reduces(products, BinaryOp::kAdd, 1) || !Reduces(maximum, BinaryOp::kMax, 0) ||
      !Reduces(total, BinaryOp::kAdd, 0) || !Reduces(weighing, BinaryOp::kAdd, 1) ||
      last.axes.size() != 1)
    return std::nullopt;
  const te::Axis key{products.axes[0], products.output->shape[0]};
  const te::Axis width{last.axes[0], last.output->shape[0]};
  const te::Axis& depth = products.reduction_axes[0];
  const DataType dtype = products.output->dtype;
  for (const te::Stage* stage : {&maximum, &total, &weighing}) {
    if (!arith::CanProveEqual(stage->reduction_axes[0].extent, key.extent) ||
        stage->output->dtype != dtype)
      return std::nullopt;
  }

  const tir::Var product("product", dtype), largest("largest", dtype), sum("sum", dtype),
      weighted("weighted", dtype);
  auto at_key = [&](te::Stage stage) {
    tir::VarMap point{{stage.reduction_axes[0].var, key.var}};
    if (!stage.axes.empty()) point[stage.axes[0]] = width.var;
    stage.value = Naming(tir::Substitute(stage.value, point), products, {key.var}, product);
    stage.value = Naming(stage.value, maximum, {}, largest);
    return stage;
  };
  const Expr score = at_key(maximum).value;
  const std::optional<Factors> first = AsSumOfProducts(products);
  const std::optional<Factors> second = AsSumOfProducts(at_key(weighing));
  if (!first || !second || !dtype.is_floating()) return std::nullopt;
  const Expr weight = tir::MakeCall(tir::Intrinsic::kExp, {score - largest});
  const Expr result = Naming(Naming(Naming(last.value, maximum, {}, largest), total, {}, sum),
                             weighing, {width.var}, weighted);
  if (!tir::StructuralEqual(at_key(total).value, weight) ||
      !tir::StructuralEqual(second->a, weight) ||
      !arith::CanProveEqual(weighing.output->shape[0], width.extent) ||
      tir::Uses(first->a, key.var) || tir::Uses(second->b, product) ||
      tir::Uses(second->b, largest))
    return std::nullopt;
  for (const Expr& expr : {first->a, first->b, second->b, score, result}) {
    if (!ReadsOnlyInputs(expr, computation)) return std::nullopt;
  }

  // The queries are the rows that share their keys and values. Decoding has a single one.
  std::vector<te::Axis> batch = program.rows;
  te::Axis query{tir::Var("query"), 1};
  auto shared = std::find_if(batch.rbegin(), batch.rend(), [&](const te::Axis& axis) {
    return !tir::Uses(first->b, axis.var) && !tir::Uses(second->b, axis.var);
  });
  if (shared != batch.rend()) {
    query = *shared;
    batch.erase(std::next(shared).base());
  }
  return SoftmaxProduct{batch,    query,    key,       depth,   width,
                        first->a, first->b, second->b, product, largest,
                        sum,      weighted, score,     result,  program.output_indices};
}

}  // namespace tvm::kernels
