#include "lower/gpu/tiles/swizzle.h"

#include <numeric>

#include "lower/gpu/tiles/accesses.h"
#include "tir/op.h"

namespace tvm::lower::tiles {

using tir::Expr;

namespace {

/// 32 banks of 4 bytes.
constexpr int64_t kBytesAcrossBanks = 128;

void Apply(const Swizzle& swizzle, Place& place) {
  const int64_t chunk = swizzle.chunk_bytes / place.buffer->dtype.bytes();
  const int64_t columns = *tir::AsInt(place.buffer->shape.back());
  const int64_t chunks_across_banks = kBytesAcrossBanks / swizzle.chunk_bytes;
  // Rows start at `chunks_across_banks / period` different banks by themselves.
  const int64_t period = std::gcd(columns / chunk, chunks_across_banks);
  if (columns % chunk != 0 || period == 1) return;

  Expr row = place.indices[place.indices.size() - 2];
  if (swizzle.pair_stride > 2) row = row / swizzle.pair_stride * 2 + row % 2;
  Expr key = row / (chunks_across_banks / period) % period;
  Expr& column = place.indices.back();
  Expr moved = tir::MakeBinary(tir::BinaryOp::kXor, column / chunk % period, key);
  column = (column / (chunk * period) * period + moved) * chunk + column % chunk;
}

}  // namespace

tir::Stmt ApplySwizzles(const tir::Stmt& stmt, const Swizzles& swizzles) {
  if (swizzles.empty()) return stmt;
  return MovePlaces(stmt, [&](Place& place) {
    if (auto found = swizzles.find(place.buffer); found != swizzles.end())
      Apply(found->second, place);
  });
}

}  // namespace tvm::lower::tiles
