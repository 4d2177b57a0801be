#include "lower/gpu/tiles/fragments.h"

#include "lower/gpu/tiles/accesses.h"
#include "support/error.h"
#include "tir/op.h"

namespace tvm::lower::tiles {

using tir::Expr;

namespace {

bool IsFragment(const Place& place) { return place.buffer->scope == tir::Scope::kFragment; }

}  // namespace

Fragments::Fragments(const tir::Stmt& block) {
  tir::VisitStmts(block, [&](const tir::Stmt& stmt) {
    const auto* tile = stmt.As<tir::Tile>();
    if (tile == nullptr || tile->op == tir::TileOp::kPipeline) return;
    VisitPlaces(tile->body, [&](const Place& place) {
      if (IsFragment(place)) Add(place.buffer, tile->layout);
    });
  });
}

void Fragments::Add(const tir::Buffer& fragment, std::vector<tir::TileAxis> layout) {
  const std::vector<Expr>& shape = fragment->shape;
  if (shape.size() != 2 || layout.size() != 2 || !tir::AsInt(shape[0]) || !tir::AsInt(shape[1]))
    throw InternalError("the fragment ", fragment->name, " needs two constant dimensions");
  for (size_t i = 0; i < shape.size(); ++i) {
    if (tir::IsInt(shape[i], 1)) layout[i].run = 1;
  }
  if (auto known = entries_.find(fragment); known != entries_.end()) {
    if (known->second.layout == layout) return;
    throw InternalError("tiles of different layouts touch the fragment ", fragment->name);
  }
  std::array slots{*tir::AsInt(SlotsOf(layout[0], shape[0])),
                   *tir::AsInt(SlotsOf(layout[1], shape[1]))};
  tir::Buffer registers(fragment->name, fragment->dtype, {slots[0] * slots[1]}, tir::Scope::kLocal);
  entries_[fragment] = {layout, slots, registers};
}

tir::Buffer Fragments::RegistersOf(const tir::Buffer& fragment) const {
  auto entry = entries_.find(fragment);
  return entry == entries_.end() ? tir::Buffer() : entry->second.registers;
}

Expr Fragments::IndexOf(const tir::Buffer& fragment, const Slots& slots) const {
  const Entry& entry = entries_.at(fragment);
  const auto [rows, columns] = entry.slots;
  Expr row = rows == 1 ? Expr(0) : slots[0];
  Expr column = columns == 1 ? Expr(0) : slots[1];
  if (!IsTensorCoreLayout(entry.layout) || rows % 2 != 0 || columns % 2 != 0)
    return row * columns + column;
  return tir::Flatten({row / 2, column / 2, row % 2, column % 2}, {rows / 2, columns / 2, 2, 2});
}

std::array<bool, 2> Fragments::IndexedAxes(const tir::Stmt& body) {
  std::array<bool, 2> indexed{};
  VisitPlaces(body, [&](const Place& place) {
    for (size_t i = 0; i < indexed.size(); ++i)
      indexed[i] |= IsFragment(place) && !tir::IsInt(place.buffer->shape[i], 1);
  });
  return indexed;
}

tir::Stmt Fragments::At(const TileShare& share, const tir::Stmt& body, const Slots& slots) const {
  tir::Stmt in_registers = MovePlaces(body, [&](Place& place) {
    if (!IsFragment(place)) return;
    for (size_t i = 0; i < share.axes.size(); ++i) {
      const AxisShare& axis = share.axes[i];
      int64_t extent = *tir::AsInt(place.buffer->shape[i]);
      if (extent == 1 || (place.indices[i].same_as(axis.var) && tir::IsInt(axis.extent, extent)))
        continue;
      throw InternalError("a tile touches the fragment ", place.buffer->name,
                          " away from its own point: ", body);
    }
    place = {RegistersOf(place.buffer), {IndexOf(place.buffer, slots)}};
  });
  return tir::Substitute(in_registers, share.PointAt(slots));
}

}  // namespace tvm::lower::tiles
