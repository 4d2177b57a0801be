#include "lower/gpu/tiles/reduce.h"

#include "lower/gpu/tiles/accesses.h"
#include "support/error.h"
#include "te/definition.h"
#include "tir/op.h"

namespace tvm::lower::tiles {

using tir::Expr;

namespace {

class ReduceWriter {
 public:
  ReduceWriter(const tir::Tile& tile, const BlockContext& block)
      : block_(block), share_(tile, block.thread) {
    const auto* store = share_.body.As<tir::Store>();
    const auto* update = store != nullptr ? store->value.As<tir::Binary>() : nullptr;
    if (update == nullptr || store->buffer->scope != tir::Scope::kFragment)
      throw InternalError("a tile must reduce into a fragment: ", tile.body);
    result_ = store->buffer;
    reducer_ = update->op;
    value_ = update->b;
  }

  tir::Stmt Write() {
    // The elements of a run stay apart until the end, so that they can be loaded as a vector.
    const int64_t rows = IsReduced(0) ? 1 : *tir::AsInt(share_.axes[0].slots());
    const int64_t columns =
        IsReduced(1) ? share_.axes[1].axis.run : *tir::AsInt(share_.axes[1].slots());
    tir::Buffer partial = code_.Allocate("partial", result_->dtype, {rows, columns});
    code_.Unrolled("slot", rows * columns, [&](const Expr& slot) {
      code_.Store(partial, {slot / columns, slot % columns},
                  te::IdentityOf(reducer_, result_->dtype));
    });
    Accumulate(partial);

    std::vector<Expr> values;
    std::vector<Slots> slots;
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        if (column > 0 && IsReduced(1)) {
          values.back() = Combine(values.back(), partial({row, column}));
        } else {
          values.push_back(partial({row, column}));
          slots.push_back({row, column});
        }
      }
    }
    Finish(values, slots);
    return code_.Finish();
  }

 private:
  bool IsReduced(size_t axis) const { return tir::IsInt(result_->shape[axis], 1); }
  Expr Combine(const Expr& a, const Expr& b) const { return tir::MakeBinary(reducer_, a, b); }

  void Accumulate(const tir::Buffer& partial) {
    share_.ForEachRun(code_, Fragments::IndexedAxes(share_.body), [&](const Slots& first) {
      share_.ForEachInRun(code_, first, TouchesMemory(share_.body), [&](const Slots& slots) {
        std::vector<Expr> at{IsReduced(0) ? Expr(0) : slots[0],
                             IsReduced(1) ? slots[1] % share_.axes[1].axis.run : slots[1]};
        tir::Stmt update = tir::MakeStore(partial, at, Combine(partial(at), value_));
        code_.Append(block_.fragments.At(share_, update, slots));
      });
    });
  }

  void Finish(std::vector<Expr> values, const std::vector<Slots>& slots) {
    ThreadGroups groups{block_.thread, block_.threads, {}};
    for (size_t i = 0; i < share_.axes.size(); ++i) {
      const AxisShare& axis = share_.axes[i];
      if (!IsReduced(i) || axis.is_replicated()) continue;
      for (const ThreadDigit& digit : {axis.lane_digit, axis.group_digit}) {
        if (digit.extent > 1) groups.digits.push_back(digit);
      }
    }
    if (!groups.digits.empty()) {
      auto combine = [&](const Expr& a, const Expr& b) { return Combine(a, b); };
      values = ReduceOverThreads(code_, values, combine, groups, block_.gpu);
    }
    tir::Buffer registers = block_.fragments.RegistersOf(result_);
    for (size_t i = 0; i < values.size(); ++i) {
      Expr index = block_.fragments.IndexOf(result_, slots[i]);
      code_.Store(registers, {index}, Combine(registers({index}), values[i]));
    }
  }

  const BlockContext& block_;
  TileShare share_;
  tir::Buffer result_;
  tir::BinaryOp reducer_;
  Expr value_;
  tir::Builder code_;
};

}  // namespace

tir::Stmt LowerReduce(const tir::Tile& tile, const BlockContext& block) {
  return ReduceWriter(tile, block).Write();
}

}  // namespace tvm::lower::tiles
