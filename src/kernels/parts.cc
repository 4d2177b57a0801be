#include "kernels/parts.h"

#include "tir/op.h"

namespace tvm::kernels {

using tir::Expr;

namespace {

std::vector<Expr> Shifted(std::vector<Expr> indices, const std::vector<Expr>& origin) {
  for (size_t dim = 0; dim < indices.size(); ++dim) indices[dim] = indices[dim] + origin[dim];
  return indices;
}

}  // namespace

std::optional<std::vector<Expr>> SliceOrigin(const Computation& computation) {
  const te::Stage& stage = computation.result();
  const auto* load = stage.value.As<tir::Load>();
  if (computation.stages.size() != 1 || load == nullptr || LoadsOf(stage.value).size() != 1 ||
      Calls(stage.value, tir::Intrinsic::kCheckedIndex) ||
      load->indices.size() != computation.output_indices.size())
    return std::nullopt;
  std::vector<Expr> origin;
  for (size_t dim = 0; dim < load->indices.size(); ++dim) {
    origin.push_back(arith::Simplify(load->indices[dim] - computation.output_indices[dim]));
    if (!AxesUsedBy(origin.back(), SpatialAxes(stage)).empty()) return std::nullopt;
  }
  return origin;
}

bool CanReadAsPart(const Computation& computation, size_t input, const std::vector<Expr>& whole) {
  const tir::Buffer& part = computation.inputs[input].buffer;
  bool can = true;
  for (const te::Stage& stage : computation.stages) {
    tir::VisitExprs(stage.value, [&](const Expr& expr) {
      const auto* call = expr.As<tir::Call>();
      if (call == nullptr || call->op != tir::Intrinsic::kLoadOr) return;
      const tir::Load& load = *call->args[0].As<tir::Load>();
      if (!load.buffer.same_as(part)) return;
      arith::Analyzer analyzer;
      BindAxes(analyzer, AllAxes(stage));
      for (size_t dim = 0; dim < whole.size(); ++dim) {
        can &= analyzer.CanProveEqual(part->shape[dim], whole[dim]) ||
               analyzer.CanProve(0 <= load.indices[dim] && load.indices[dim] < part->shape[dim]);
      }
    });
  }
  return can;
}

void ReadAsPart(Computation& computation, size_t input, const std::vector<Expr>& whole,
                const std::vector<Expr>& origin) {
  const tir::Buffer part = computation.inputs[input].buffer;
  const tir::Buffer buffer(part->name, part->dtype, whole);
  computation.inputs[input].buffer = buffer;
  for (te::Stage& stage : computation.stages) {
    stage.value = tir::RewriteExprs(stage.value, [&](const Expr& expr) {
      const auto* load = expr.As<tir::Load>();
      return load != nullptr && load->buffer.same_as(part) ? buffer(Shifted(load->indices, origin))
                                                           : expr;
    });
  }
}

void WriteAsPart(Computation& computation, const std::vector<Expr>& whole,
                 const std::vector<Expr>& origin) {
  computation.output = {computation.output->name, computation.output->dtype, whole};
  computation.output_indices = Shifted(computation.output_indices, origin);
}

void WriteAtOffset(Computation& computation, const graph::TensorType& whole, const Expr& offset) {
  computation.output = {computation.output->name, whole.dtype, {whole.StorageSize()}};
  computation.output_indices = {whole.OffsetOf(computation.output_indices) + offset};
}

}  // namespace tvm::kernels
