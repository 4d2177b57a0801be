#include "lower/gpu/tiles/share.h"

#include "arith/analyzer.h"
#include "support/error.h"
#include "tir/op.h"

namespace tvm::lower::tiles {

using tir::Expr;

namespace {

/// This many loads in flight hide most of their latency, and more only lengthen the code.
constexpr int64_t kLongestOptionalUnrolling = 4;

Expr DigitOf(const Expr& thread, const ThreadDigit& digit) {
  return digit.extent == 1 ? Expr(0) : thread / digit.stride % digit.extent;
}

bool Divides(int64_t size, const Expr& extent) {
  return arith::CanProve(tir::Equal(extent % size, 0));
}

Expr IsInside(const AxisShare& share, const Expr& slot) {
  const tir::TileAxis& axis = share.axis;
  bool is_even =
      share.is_replicated() || Divides(axis.groups * axis.lanes * axis.run, share.extent);
  return is_even ? tir::BoolConst(true) : share.Position(slot) < share.extent;
}

void Repeat(tir::Builder& code, const Expr& count, bool unrolls,
            const tir::Builder::LoopBody& body) {
  std::optional<int64_t> known = tir::AsInt(count);
  unrolls = known && (unrolls || *known <= kLongestOptionalUnrolling);
  code.Loop(unrolls ? tir::ForKind::kUnrolled : tir::ForKind::kSerial, "repeat", count, body);
}

}  // namespace

bool IsTensorCoreLayout(const std::vector<tir::TileAxis>& layout) {
  return layout[0].lanes == 8 && layout[0].run == 1 && layout[1].lanes == 4 &&
         (layout[1].run == 2 || layout[1].run == 4 || layout[1].run == 8);
}

int64_t ThreadsOf(const std::vector<tir::TileAxis>& layout) {
  int64_t threads = 1;
  for (const tir::TileAxis& axis : layout) threads *= axis.groups * axis.lanes;
  return threads;
}

Expr SlotsOf(const tir::TileAxis& axis, const Expr& extent) {
  if (tir::IsInt(extent, 1)) return 1;
  return tir::CeilDiv(extent, axis.groups * axis.lanes * axis.run) * axis.run;
}

bool AxisShare::is_replicated() const { return tir::IsInt(extent, 1); }

Expr AxisShare::Position(const Expr& slot, const Expr& of_lane) const {
  if (is_replicated()) return 0;
  Expr repeat = group * (slots() / axis.run) + slot / axis.run;
  return (repeat * axis.lanes + of_lane) * axis.run + slot % axis.run;
}

TileShare::TileShare(const tir::Tile& tile, const Expr& thread) : body(tile.body) {
  if (tile.layout.size() != axes.size()) throw InternalError("a tile needs a layout of two axes");
  const tir::TileAxis& across = tile.layout[1];
  const int64_t lanes = tile.layout[0].lanes * across.lanes;
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto* loop = body.As<tir::For>();
    if (loop == nullptr || !tir::IsInt(loop->min, 0))
      throw InternalError("a tile must start with two loops from 0: ", tile.body);
    tir::TileAxis axis = tile.layout[i];
    if (tir::IsInt(loop->extent, 1)) axis.run = 1;
    ThreadDigit group{i == 0 ? lanes * across.groups : lanes, axis.groups};
    ThreadDigit lane{i == 0 ? across.lanes : 1, axis.lanes};
    axes[i] = {
        loop->var, loop->extent, axis, group, lane, DigitOf(thread, group), DigitOf(thread, lane)};
    body = loop->body;
  }
}

void TileShare::ForEachRun(tir::Builder& code, std::array<bool, 2> unrolls,
                           const SlotsBody& write) const {
  const int64_t run = axes[1].axis.run;
  Repeat(code, axes[0].slots(), unrolls[0], [&](const Expr& row) {
    code.If(IsInside(axes[0], row), [&] {
      Repeat(code, arith::Simplify(axes[1].slots() / run), unrolls[1], [&](const Expr& repeat) {
        code.If(IsInside(axes[1], repeat * run), [&] { write({row, repeat * run}); });
      });
    });
  });
}

void TileShare::ForEachInRun(tir::Builder& code, const Slots& first, bool as_vector,
                             const SlotsBody& write) const {
  const AxisShare& columns = axes[1];
  const bool is_whole = Divides(columns.axis.run, columns.extent);
  tir::ForKind kind = as_vector ? tir::ForKind::kVectorized : tir::ForKind::kUnrolled;
  code.Loop(kind, "element", columns.axis.run, [&](const Expr& element) {
    Expr slot = first[1] + element;
    code.If(is_whole ? tir::BoolConst(true) : IsInside(columns, slot), [&] {
      write({first[0], slot});
    });
  });
}

tir::VarMap TileShare::PointAt(const Slots& slots) const {
  return {{axes[0].var, axes[0].Position(slots[0])}, {axes[1].var, axes[1].Position(slots[1])}};
}

}  // namespace tvm::lower::tiles
