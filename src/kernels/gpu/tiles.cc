#include "kernels/gpu/tiles.h"

#include <utility>

#include "arith/analyzer.h"
#include "kernels/gpu/grid.h"
#include "tir/op.h"

namespace tvm::kernels::gpu {

using tir::Expr;

namespace {

/// A loop that stays one even if it runs once, since a tile's loops are told apart by position.
void TileLoop(tir::Builder& code, const std::string& name, const Expr& extent,
              const tir::Builder::LoopBody& body) {
  if (tir::AsInt(extent).value_or(2) > 1) return code.Serial(name, extent, body);
  tir::Builder outer = std::exchange(code, {});
  body(0);
  outer.Append(tir::For{{}, tir::Var(name), 0, extent, tir::ForKind::kSerial, code.Finish()});
  code = std::move(outer);
}

void WriteTile(tir::Builder& code, tir::TileOp op, const Tiling& tiling, const PointBody& body) {
  code.Tile(op, {tiling.down, tiling.across}, [&] {
    TileLoop(code, "i", tiling.rows, [&](const Expr& row) {
      TileLoop(code, "j", tiling.columns, [&](const Expr& column) { body(row, column); });
    });
  });
}

}  // namespace

void ForEachBlockIn(tir::Builder& code, const std::vector<Expr>& extents,
                    const tir::Builder::NestBody& body) {
  ForEachBlock(code, tir::Product(extents), [&](const Expr& block) {
    std::vector<Expr> point = tir::Unflatten(block, extents);
    for (size_t i = 0; i < point.size(); ++i)
      point[i] = tir::IsInt(extents[i], 1) ? Expr(0) : code.Bind("position", point[i]);
    body(point);
  });
}

tir::Buffer Fragment(tir::Builder& code, const std::string& name, const Tiling& tiling,
                     DataType dtype) {
  return code.Allocate(name, dtype, {tiling.rows, tiling.columns}, tir::Scope::kFragment);
}

tir::Buffer Fragment(tir::Builder& code, const std::string& name, const Tiling& tiling,
                     const Expr& initial) {
  tir::Buffer fragment = Fragment(code, name, tiling, initial.dtype());
  Assign(code, tiling, fragment, [&](const Expr&, const Expr&) { return initial; });
  return fragment;
}

void Map(tir::Builder& code, const Tiling& tiling, const PointBody& body) {
  WriteTile(code, tir::TileOp::kMap, tiling, body);
}

void Assign(tir::Builder& code, const Tiling& tiling, const tir::Buffer& target,
            const PointValue& value) {
  Map(code, tiling, [&](const Expr& i, const Expr& j) { code.Store(target, {i, j}, value(i, j)); });
}

void Reduce(tir::Builder& code, const Tiling& tiling, const tir::Buffer& result,
            tir::BinaryOp reducer, const PointValue& value) {
  WriteTile(code, tir::TileOp::kReduce, tiling, [&](const Expr& i, const Expr& j) {
    std::vector<Expr> at{tir::IsInt(result->shape[0], 1) ? Expr(0) : i,
                         tir::IsInt(result->shape[1], 1) ? Expr(0) : j};
    // Not MakeBinary, which would fold away a value that is the reducer's identity.
    code.Store(result, at, tir::Binary{{result->dtype}, reducer, result(at), value(i, j)});
  });
}

void Copy(tir::Builder& code, const Tiling& tiling, const tir::Buffer& shared,
          const PointValue& value) {
  WriteTile(code, tir::TileOp::kCopy, tiling, [&](const Expr& i, const Expr& j) {
    code.Store(shared, {i, j}, value(i, j));
  });
}

void Multiply(tir::Builder& code, const Tiling& tiling, const tir::Buffer& sums, int64_t depth,
              const PointValue& left, const PointValue& right) {
  WriteTile(code, tir::TileOp::kMultiply, tiling, [&](const Expr& i, const Expr& j) {
    TileLoop(code, "k", depth, [&](const Expr& k) {
      Expr product = tir::CastTo(sums->dtype, left(i, k)) * tir::CastTo(sums->dtype, right(k, j));
      code.Store(sums, {i, j}, sums({i, j}) + product);
    });
  });
}

void Pipeline(tir::Builder& code, const Expr& steps, int64_t stages,
              const tir::Builder::LoopBody& body) {
  code.Tile(
      tir::TileOp::kPipeline, {}, [&] { TileLoop(code, "step", steps, body); }, stages);
}

}  // namespace tvm::kernels::gpu
