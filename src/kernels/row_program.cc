#include "kernels/row_program.h"

#include <algorithm>
#include <optional>

#include "kernels/estimate.h"
#include "tir/op.h"

namespace tvm::kernels {

using tir::Expr;

namespace {

/// For each stage's tensor, the dimension that runs along one axis.
using Dimensions = ir::IdentityMap<tir::Buffer, size_t>;

/// Follows dimension `dim` of the last stage back through the others. Fails unless every stage
/// reads the stages before it only at its own position along that dimension.
std::optional<Dimensions> TraceDimension(const Computation& computation, size_t dim) {
  const Expr& extent = computation.result().output->shape[dim];
  Dimensions dimensions{{computation.result().output, dim}};
  for (auto stage = computation.stages.rbegin(); stage != computation.stages.rend(); ++stage) {
    auto own = dimensions.find(stage->output);
    if (own == dimensions.end()) return std::nullopt;
    const tir::Var& var = stage->axes[own->second];
    for (const tir::Load* load : LoadsOf(stage->value)) {
      if (computation.InputIndex(load->buffer) >= 0) continue;
      auto index = std::find_if(load->indices.begin(), load->indices.end(),
                                [&](const Expr& expr) { return expr.same_as(var); });
      if (index == load->indices.end()) return std::nullopt;
      auto read = static_cast<size_t>(index - load->indices.begin());
      if (dimensions.emplace(load->buffer, read).first->second != read ||
          !arith::CanProveEqual(load->buffer->shape[read], extent)) {
        return std::nullopt;
      }
    }
  }
  return dimensions;
}

/// A stage's tensor within one row.
struct RowTensor {
  tir::Buffer buffer;
  std::vector<size_t> kept;  ///< The dimensions that it still has.

  template <typename T>
  std::vector<T> Keep(const std::vector<T>& items) const {
    std::vector<T> result;
    for (size_t dim : kept) result.push_back(items[dim]);
    return result;
  }
};

}  // namespace

RowProgram AsRowProgram(const Computation& computation) {
  RowProgram program{{}, {}, computation.output, computation.output_indices};
  const te::Stage& last = computation.result();
  std::vector<Dimensions> traces;
  for (size_t dim = 0; dim < last.axes.size(); ++dim) {
    if (tir::IsInt(last.output->shape[dim], 1)) continue;
    if (std::optional<Dimensions> trace = TraceDimension(computation, dim)) {
      program.rows.push_back({last.axes[dim], last.output->shape[dim]});
      traces.push_back(*trace);
    }
  }

  ir::IdentityMap<tir::Buffer, RowTensor> tensors;
  for (te::Stage stage : computation.stages) {
    tir::VarMap rows;
    for (size_t i = 0; i < traces.size(); ++i)
      rows[stage.axes[traces[i].at(stage.output)]] = program.rows[i].var;
    RowTensor& tensor = tensors[stage.output];
    for (size_t dim = 0; dim < stage.axes.size(); ++dim) {
      if (rows.count(stage.axes[dim]) == 0 && !tir::IsInt(stage.output->shape[dim], 1))
        tensor.kept.push_back(dim);
    }
    tensor.buffer = {stage.output->name, stage.output->dtype, tensor.Keep(stage.output->shape)};
    stage.value = tir::RewriteExprs(tir::Substitute(stage.value, rows), [&](const Expr& expr) {
      const auto* load = expr.As<tir::Load>();
      auto read = load != nullptr ? tensors.find(load->buffer) : tensors.end();
      return read == tensors.end() ? expr : read->second.buffer(read->second.Keep(load->indices));
    });
    stage.output = tensor.buffer;
    stage.axes = tensor.Keep(stage.axes);
    program.stages.push_back(stage);
  }
  return program;
}

int64_t EstimateRowInstructions(const RowProgram& program) {
  int64_t count = 0;
  for (const te::Stage& stage : program.stages) {
    count += EstimateVolume(ExtentsOf(AllAxes(stage))) * (EstimateInstructions(stage.value) + 1);
  }
  return count;
}

}  // namespace tvm::kernels
