#include "kernels/cpu/rows.h"

#include <algorithm>

#include "kernels/cpu/loops.h"
#include "kernels/cpu/row_block.h"
#include "kernels/estimate.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

/// Vectors of rows in flight: enough to hide latency and to share a window's loads, and few enough
/// to leave registers for its taps.
constexpr int kVectorsPerBlock = 4;
/// Fewer neighbouring rows than this leave most of a vector empty.
constexpr int64_t kFewestRowsAcross = 4;
/// More than this on one core takes a good part of a millisecond.
constexpr int64_t kMostSerialInstructions = 4'000'000;

void WriteBlock(tir::Builder& code, const RowProgram& program, const RowBlock& block,
                const target::CpuFacts& cpu) {
  RowBlockWriter writer(code, program, block, cpu);
  for (const te::Stage& stage : program.stages) writer.Write(stage);
}

/// Whether the work of one row is the same in every call.
bool HasStaticRows(const RowProgram& program) {
  return std::ranges::all_of(program.stages, [](const te::Stage& stage) {
    return tir::AsInt(tir::Product(ExtentsOf(AllAxes(stage)))).has_value();
  });
}

void WriteRowByRow(tir::Builder& code, const RowProgram& program, const std::vector<te::Axis>& rows,
                   int64_t instructions, const target::CpuFacts& cpu) {
  const std::vector<Expr> extents = ExtentsOf(rows);
  auto write = [&](const std::vector<Expr>& point) {
    WriteBlock(code, program, {1, 1, [&](const Expr&, const Expr&) { return AxesAt(rows, point); }},
               cpu);
  };
  // The work is known as the kernel runs, if only the number of rows is symbolic.
  const Expr are_few = HasStaticRows(program)
                           ? tir::Product(extents) < FewestParallelPoints(instructions)
                           : tir::BoolConst(false);
  code.If(
      are_few, [&] { code.Nest("i", extents, write); },
      [&] { TaskNest(code, extents, instructions, cpu, write); });
}

/// The last of `rows` runs in lanes, and the one before it, if any, in unrolled copies.
void WriteInLanes(tir::Builder& code, const RowProgram& program, std::vector<te::Axis> rows,
                  int lanes, int64_t instructions, const target::CpuFacts& cpu) {
  if (rows.size() == 1) rows.insert(rows.begin(), {tir::Var("unit"), 1});
  size_t copy_axis = rows.size() - 2;
  size_t lane_axis = rows.size() - 1;
  // A symbolic extent before the lanes is often a batch of one, which has no copies to offer.
  int copies = static_cast<int>(std::clamp<int64_t>(
      tir::AsInt(rows[copy_axis].extent).value_or(copy_axis > 0 ? kVectorsPerBlock : 1), 1,
      kVectorsPerBlock));
  int width = lanes * (kVectorsPerBlock / copies);
  std::vector<Expr> extents = ExtentsOf(rows);
  extents[copy_axis] = tir::CeilDiv(extents[copy_axis], copies);
  extents[lane_axis] = tir::CeilDiv(extents[lane_axis], width);

  TaskNest(code, extents, instructions * copies * width, cpu, [&](const std::vector<Expr>& point) {
    InBlock(code, point[copy_axis], rows[copy_axis].extent, copies,
            [&](const Expr& first_copy, int copy_count) {
              InBlock(code, point[lane_axis], rows[lane_axis].extent, width,
                      [&](const Expr& first_lane, int lane_count) {
                        auto row = [&](const Expr& copy, const Expr& lane) {
                          return AxesAt({rows[copy_axis], rows[lane_axis]},
                                        {first_copy + copy, first_lane + lane},
                                        AxesAt(rows, point));
                        };
                        WriteBlock(code, program, {copy_count, lane_count, row}, cpu);
                      });
            });
  });
}

}  // namespace

Draft Rows(const RowProgram& program, const target::CpuFacts& cpu) {
  const te::Stage& first = program.stages.front();
  std::vector<te::Axis> rows = InMemoryOrder(program.rows, first.value);
  int lanes = LanesOf(first.output->dtype, cpu);
  int64_t instructions = EstimateRowInstructions(program);
  bool in_lanes = !rows.empty() && LargestStride(first.value, rows.back().var) == 1 &&
                  Estimate(rows.back().extent) >= kFewestRowsAcross;

  tir::Builder code;
  Draft draft{in_lanes ? "window" : "rows"};
  if (in_lanes) {
    WriteInLanes(code, program, rows, lanes, instructions / lanes + 1, cpu);
  } else {
    WriteRowByRow(code, program, rows, instructions / lanes + 1, cpu);
  }
  draft.body = code.Finish();
  if (rows.empty() && instructions > kMostSerialInstructions)
    draft.slow_path = "a large reduction to one row runs on one thread";
  return draft;
}

}  // namespace tvm::kernels::cpu
