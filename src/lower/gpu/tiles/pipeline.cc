#include "lower/gpu/tiles/pipeline.h"

#include <algorithm>

#include "lower/gpu/tiles/accesses.h"
#include "lower/gpu/tiles/copy.h"
#include "support/error.h"
#include "tir/op.h"

namespace tvm::lower::tiles {

using tir::Expr;
using tir::InstructionOp;
using tir::Stmt;

namespace {

class PipelineWriter {
 public:
  PipelineWriter(const tir::For& loop, BlockContext& block, const tir::StmtRewriter& lower)
      : loop_(loop), block_(block) {
    const auto* sequence = loop.body.As<tir::Sequence>();
    std::vector<Stmt> stmts = sequence != nullptr ? sequence->stmts : std::vector{loop.body};
    block.analyzer.Scoped([&] {
      block.analyzer.Bind(loop.var, 0, loop.extent);
      auto next = stmts.begin();
      for (; next != stmts.end(); ++next) {
        const auto* tile = next->As<tir::Tile>();
        if (tile == nullptr || tile->op != tir::TileOp::kCopy) break;
        TileCopy copy(*tile, block);
        (copy.Uses(loop.var) ? copies_ : invariant_copies_).push_back(copy);
      }
      work_ = lower(tir::MakeSequence({next, stmts.end()}));
    });
  }

  Stmt Write(int64_t stages) {
    auto any_async = [](const std::vector<TileCopy>& copies) {
      return std::any_of(copies.begin(), copies.end(), std::mem_fn(&TileCopy::can_be_async));
    };
    if (any_async(copies_) || any_async(invariant_copies_)) {
      WriteThroughStages(stages);
    } else {
      WriteThroughRegisters();
    }
    return code_.Finish();
  }

 private:
  /// The two halves of some copies.
  struct Transfer {
    Stmt start;
    Stmt finish;
  };

  tir::VarMap At(const Expr& step) const { return {{loop_.var, step}}; }

  /// It does nothing past the last step.
  Transfer Prepare(const std::vector<TileCopy>& copies, const Expr& step) {
    tir::Builder start;
    tir::Builder finish;
    for (const TileCopy& copy : copies) {
      if (copy.can_be_async()) {
        copy.StartAsync(start, At(step));
      } else {
        tir::Buffer registers = copy.AllocateRegisters(code_);
        copy.Load(start, registers, At(step));
        copy.Store(finish, registers);
      }
    }
    auto guarded = [&](tir::Builder& half) {
      tir::Builder code;
      code.If(step < loop_.extent, [&] { code.Append(half.Finish()); });
      return code.Finish();
    };
    return {guarded(start), guarded(finish)};
  }

  /// The next step's operands wait in registers, so shared memory holds only those of one.
  void WriteThroughRegisters() {
    std::vector<tir::Buffer> registers;
    for (const TileCopy& copy : copies_) registers.push_back(copy.AllocateRegisters(code_));
    auto load = [&](const Expr& step) {
      code_.If(step < loop_.extent, [&] {
        for (size_t i = 0; i < copies_.size(); ++i) copies_[i].Load(code_, registers[i], At(step));
      });
    };
    const Transfer once = Prepare(invariant_copies_, 0);
    code_.Append(once.start);
    load(0);
    code_.Append(once.finish);
    code_.Serial("step", loop_.extent, [&](const Expr& step) {
      for (size_t i = 0; i < copies_.size(); ++i) copies_[i].Store(code_, registers[i]);
      load(step + 1);
      code_.Append(tir::Substitute(work_, At(step)));
    });
  }

  /// Each buffer becomes a ring of stages. One barrier a step says both that its own operands have
  /// arrived, and that the stage which the step before it read may be filled again.
  void WriteThroughStages(int64_t stages) {
    for (const TileCopy& copy : copies_) {
      const tir::Buffer& target = copy.target();
      tir::Buffer ring = code_.Allocate(
          target->name, target->dtype, {stages, target->shape[0], target->shape[1]}, target->scope);
      rings_[target] = ring;
      if (block_.swizzles.count(target) != 0) block_.swizzles[ring] = block_.swizzles.at(target);
    }
    const int64_t ahead = stages - 1;
    const Transfer once = Prepare(invariant_copies_, 0);
    code_.Append(once.start);
    code_.Serial("step", ahead, [&](const Expr& step) { Fetch(step, step, {}); });
    code_.Append(once.finish);
    code_.Serial("step", loop_.extent, [&](const Expr& step) {
      code_.Instruction(InstructionOp::kAwaitCopies, {ahead - 1});
      code_.Instruction(InstructionOp::kBarrier);
      const Expr stage = code_.Bind("stage", step % stages);
      Fetch(step + ahead, code_.Bind("next_stage", (step + ahead) % stages),
            InStage(tir::Substitute(work_, At(step)), stage));
    });
    code_.Instruction(InstructionOp::kBarrier);
  }

  /// Fills a stage, around any other work. There is a group of copies even past the last step, so
  /// that counting groups counts steps.
  void Fetch(const Expr& step, const Expr& stage, const Stmt& meanwhile) {
    const Transfer transfer = Prepare(copies_, step);
    code_.Append(InStage(transfer.start, stage));
    code_.Instruction(InstructionOp::kCommitCopies);
    code_.Append(meanwhile);
    code_.Append(InStage(transfer.finish, stage));
  }

  Stmt InStage(const Stmt& stmt, const Expr& stage) const {
    return MovePlaces(stmt, [&](Place& place) {
      if (auto ring = rings_.find(place.buffer); ring != rings_.end())
        place = {ring->second, {stage, place.indices[0], place.indices[1]}};
    });
  }

  const tir::For& loop_;
  BlockContext& block_;
  std::vector<TileCopy> copies_;
  std::vector<TileCopy> invariant_copies_;
  Stmt work_;
  ir::IdentityMap<tir::Buffer, tir::Buffer> rings_;
  tir::Builder code_;
};

}  // namespace

Stmt LowerPipeline(const tir::Tile& tile, BlockContext& block, const tir::StmtRewriter& lower) {
  const auto* loop = tile.body.As<tir::For>();
  if (loop == nullptr || !tir::IsInt(loop->min, 0))
    throw InternalError("a pipeline must be a loop from 0: ", tile.body);
  if (tir::IsInt(loop->extent, 0)) return tir::MakeSequence({});
  if (tile.stages == 1) return lower(tile.body);
  return PipelineWriter(*loop, block, lower).Write(tile.stages);
}

}  // namespace tvm::lower::tiles
