#include "lower/gpu/lower_tiles.h"

#include "arith/scoped_rewrite.h"
#include "lower/gpu/tiles/accesses.h"
#include "lower/gpu/tiles/copy.h"
#include "lower/gpu/tiles/map.h"
#include "lower/gpu/tiles/multiply.h"
#include "lower/gpu/tiles/pipeline.h"
#include "lower/gpu/tiles/reduce.h"
#include "support/error.h"
#include "tir/op.h"

namespace tvm::lower {
namespace {

using tiles::BlockContext;
using tir::Stmt;

/// What a statement holds, at any depth.
struct Contents {
  explicit Contents(const Stmt& stmt) {
    tir::VisitStmts(stmt, [&](const Stmt& part) {
      if (const auto* tile = part.As<tir::Tile>(); tile && tile->op != tir::TileOp::kPipeline)
        thread_counts.push_back(tiles::ThreadsOf(tile->layout));
      if (const auto* loop = part.As<tir::For>()) {
        has_block_loop |= tir::IsBlockLoop(loop->kind);
        has_thread_loop |= tir::IsThreadLoop(loop->kind);
      }
    });
  }

  std::vector<int64_t> thread_counts;  ///< One for each tile.
  bool has_block_loop = false;
  bool has_thread_loop = false;
};

Stmt ForOneThread(const Stmt& stmt, BlockContext& block) {
  auto lower = [&](const Stmt& part) { return ForOneThread(part, block); };
  if (const auto* tile = stmt.As<tir::Tile>()) {
    switch (tile->op) {
      case tir::TileOp::kMap:
        return tiles::LowerMap(*tile, block);
      case tir::TileOp::kCopy:
        return tiles::LowerCopy(*tile, block);
      case tir::TileOp::kMultiply:
        return tiles::LowerMultiply(*tile, block);
      case tir::TileOp::kReduce:
        return tiles::LowerReduce(*tile, block);
      case tir::TileOp::kPipeline:
        return tiles::LowerPipeline(*tile, block, lower);
    }
  }
  if (stmt.As<tir::Store>() != nullptr)
    return tiles::StoreOnlyIf(tir::Equal(block.thread, 0), stmt);
  const auto* allocation = stmt.As<tir::Allocate>();
  if (allocation == nullptr) return arith::MapChildrenInScope(block.analyzer, stmt, lower);

  // A pipeline may have replaced a shared buffer by a ring of them.
  Stmt body = lower(allocation->body);
  tir::Buffer buffer = allocation->buffer;
  if (buffer->scope == tir::Scope::kFragment) buffer = block.fragments.RegistersOf(buffer);
  bool is_used = false;
  tiles::VisitPlaces(body,
                     [&](const tiles::Place& place) { is_used |= place.buffer.same_as(buffer); });
  return is_used ? tir::Allocate{{}, buffer, body} : body;
}

Stmt LowerBlock(const Stmt& body, const Contents& contents, const target::GpuFacts& gpu,
                arith::Analyzer& analyzer) {
  const int64_t threads = contents.thread_counts.front();
  if (contents.has_thread_loop) throw InternalError("a block has both tiles and thread loops");
  for (int64_t count : contents.thread_counts) {
    if (count != threads)
      throw InternalError("one block has tiles for ", threads, " and for ", count, " threads");
  }
  BlockContext block{gpu, analyzer, tir::Var("thread"), threads, tiles::Fragments(body)};
  Stmt lowered = ForOneThread(body, block);
  return tir::For{{},      block.thread,           0,
                  threads, tir::ForKind::kThreadX, ApplySwizzles(lowered, block.swizzles)};
}

Stmt LowerBlocks(const Stmt& stmt, const target::GpuFacts& gpu, arith::Analyzer& analyzer) {
  Contents contents(stmt);
  if (contents.thread_counts.empty()) return stmt;
  if (!contents.has_block_loop) return LowerBlock(stmt, contents, gpu, analyzer);
  return arith::MapChildrenInScope(
      analyzer, stmt, [&](const Stmt& part) { return LowerBlocks(part, gpu, analyzer); });
}

}  // namespace

tir::PrimFunc LowerTiles(const tir::PrimFunc& func, const target::GpuFacts& gpu) {
  arith::Analyzer analyzer;
  return func.WithBody(LowerBlocks(func->body, gpu, analyzer));
}

}  // namespace tvm::lower
