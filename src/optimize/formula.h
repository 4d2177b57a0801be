#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "graph/graph.h"

namespace tvm::optimize {

/// A node's compute definition in the form that fusion reads. Stages that are used once are
/// inlined, and the last stage has no reducer.
class Formula {
 public:
  /// `node` has a definition, and outlives this object.
  explicit Formula(const graph::Node& node);

  const graph::Node& node() const { return *node_; }
  const std::vector<te::Stage>& stages() const { return stages_; }
  const te::Stage& result() const { return stages_.back(); }

  /// Whether each element is one expression over the inputs, so that it can be computed anywhere.
  bool is_injective() const { return stages_.size() == 1; }
  /// Whether it only rearranges elements, at addresses that are linear in its axes.
  bool is_linear_copy() const { return is_linear_copy_; }
  /// The size of its expressions, for limiting a fused kernel's.
  int64_t size() const { return size_; }

  /// One place where a stage reads an input.
  struct Read {
    const te::Stage* stage;
    const tir::Load* load;
    bool is_padded;
  };
  std::vector<Read> ReadsOf(const graph::Value& input) const;

  using InputReader = std::function<tir::Expr(const graph::Value&, const graph::Exprs& indices)>;
  /// `expr`, a part of a stage, with each load of an input replaced by what `read` gives for it.
  tir::Expr WithInputs(const tir::Expr& expr, const InputReader& read) const;

 private:
  const graph::Value* InputOf(const tir::Buffer& buffer) const;

  const graph::Node* node_;
  std::vector<te::Stage> stages_;
  bool is_linear_copy_ = false;
  int64_t size_ = 0;
};

}  // namespace tvm::optimize
