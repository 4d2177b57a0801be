#pragma once

#include <functional>
#include <vector>

#include "kernels/row_program.h"
#include "target/target.h"
#include "tir/builder.h"

namespace tvm::kernels::cpu {

/// Rows that run side by side: `copies` unrolled groups of `width` rows, each row in a lane.
struct RowBlock {
  int copies = 1;
  int width = 1;
  /// The values of the program's row variables for one row of the block.
  std::function<tir::VarMap(const tir::Expr& copy, const tir::Expr& lane)> rows;
};

/// Writes the stages of a row program for one block of rows. The last stage goes to the output, and
/// each other to a local buffer whose last two dimensions are the copy and the lane.
class RowBlockWriter {
 public:
  RowBlockWriter(tir::Builder& code, const RowProgram& program, RowBlock block,
                 const target::CpuFacts& cpu);

  void Write(const te::Stage& stage);

  /// Makes the local buffer of a stage that the caller computes itself.
  tir::Buffer AllocateLocal(const te::Stage& stage);
  /// `expr` for one row of the block, reading earlier stages from their local buffers.
  tir::Expr ForRow(const tir::Expr& expr, const tir::Expr& copy, const tir::Expr& lane) const;

 private:
  using SlotBody = std::function<void(const tir::Expr& copy, const tir::Expr& lane)>;
  using Term = std::function<tir::Expr(const tir::Expr& copy, const tir::Expr& lane)>;

  /// Values that are computed side by side, in `copies` unrolled groups of `width` lanes.
  struct Slots {
    int copies;
    int width;
  };

  void ForEachSlot(Slots slots, const SlotBody& body);
  /// A buffer with the reduction of `term` over `taps` for each slot.
  tir::Buffer Reduce(const te::Stage& stage, const std::vector<te::Axis>& taps, Slots slots,
                     const Term& term);
  void Store(const te::Stage& stage, const tir::VarMap& point, const tir::Expr& copy,
             const tir::Expr& lane, const tir::Expr& value);
  /// With vectors across the rows.
  void WriteAcross(const te::Stage& stage);
  /// For a single row, with vectors along `along`, an axis of the stage's own.
  void WriteAlongAxis(const te::Stage& stage, const te::Axis& along);
  /// For a single row, with vectors along the reduction.
  void WriteAlongReduction(const te::Stage& stage);

  tir::Builder& code_;
  const RowProgram& program_;
  RowBlock block_;
  const target::CpuFacts& cpu_;
  ir::IdentityMap<tir::Buffer, tir::Buffer> locals_;
};

}  // namespace tvm::kernels::cpu
