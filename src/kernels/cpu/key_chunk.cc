#include "kernels/cpu/key_chunk.h"

#include <utility>

#include "kernels/cpu/loops.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

KeyChunk::KeyChunk(tir::Builder& code, const SoftmaxProduct& attention, tir::VarMap batch,
                   Config config)
    : code_(code),
      attention_(attention),
      batch_(std::move(batch)),
      config_(config),
      packed_(code.Allocate("packed", tir::kIndexType, {})),
      keys_(code.Allocate("keys", attention.key_element.dtype(),
                          {config.most_rows, attention.depth.extent})),
      values_(code.Allocate(
          "values", attention.value_element.dtype(),
          {tir::CeilDiv(attention.width.extent, config.panel), config.most_rows, config.panel})) {}

void KeyChunk::ForEach(const tir::Builder::Body& body) {
  const Expr& keys = attention_.key.extent;
  code_.Serial("chunk", tir::CeilDiv(keys, config_.size), [&](const Expr& number) {
    first_ = code_.Bind("first_key", number * config_.size);
    count_ = code_.Bind("keys", tir::Min(keys - first_, config_.size));
    code_.Store(packed_, {}, 0);
    body();
  });
}

Expr KeyChunk::PositionOf(const Expr& row) const {
  return code_.Bind("key", tir::Min(first_ + row, attention_.key.extent - 1));
}

void KeyChunk::Pack(const Expr& end) const {
  const te::Axis &key = attention_.key, &depth = attention_.depth, &width = attention_.width;
  Expr begin = code_.Bind("begin", packed_({}));
  code_.Serial("row", end - begin, [&](const Expr& offset) {
    Expr row = code_.Bind("row", begin + offset);
    tir::VarMap point = AxesAt({key}, {PositionOf(row)}, batch_);
    AlongRow(code_, depth.extent, config_.lanes, [&](const Expr& k) {
      code_.Store(keys_, {row, k},
                  tir::Substitute(attention_.key_element, AxesAt({depth}, {k}, point)));
    });
    AlongRow(code_, width.extent, config_.lanes, [&](const Expr& column) {
      code_.Store(values_, {column / config_.panel, row, column % config_.panel},
                  tir::Substitute(attention_.value_element, AxesAt({width}, {column}, point)));
    });
  });
  code_.Store(packed_, {}, tir::Max(begin, end));
}

Expr KeyChunk::Value(const Expr& row, const Expr& start, const Expr& offset) const {
  return values_({start / config_.panel, row, start % config_.panel + offset});
}

}  // namespace tvm::kernels::cpu
