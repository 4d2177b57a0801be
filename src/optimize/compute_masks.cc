#include <algorithm>
#include <cstring>
#include <span>

#include "evaluate/constant_set.h"
#include "optimize/rewriter.h"
#include "optimize/rewrites.h"
#include "tir/op.h"

namespace tvm::optimize {
namespace {

using graph::Exprs;
using graph::Node;
using graph::Value;

/// A smaller matrix takes no room to speak of, and its comparison would fold into it again.
constexpr int64_t kFewestElements = 128 * 128;
/// How many operators may stand between a constant and the attention that it masks.
constexpr int kMostSteps = 12;

/// A matrix that is `inside` where `lowest <= column - row <= highest`, and else `outside`.
struct Band {
  int64_t lowest;
  int64_t highest;
  Value inside;
  Value outside;
};

bool IsOneLargeMatrix(const Value& constant) {
  const graph::Ints shape = graph::StaticShape(constant.shape());
  if (shape.size() < 2) return false;
  const int64_t rows = shape[shape.size() - 2], columns = shape.back();
  return std::min(rows, columns) > 1 && rows * columns >= kFewestElements &&
         tir::IsInt(tir::Product(constant.shape()), rows * columns);
}

std::optional<Band> FindBand(std::string_view bytes, DataType dtype, int64_t rows,
                             int64_t columns) {
  const int64_t size = dtype.bytes();
  auto run = [&](int64_t row, int64_t column, int64_t count) {
    return bytes.substr((row * columns + column) * size, count * size);
  };
  for (int64_t row = 1; row < rows; ++row) {
    if (run(row, 1, columns - 1) != run(row - 1, 0, columns - 1)) return std::nullopt;
  }
  auto diagonal = [&](int64_t offset) {
    return offset < 0 ? run(-offset, 0, 1) : run(0, offset, 1);
  };
  const std::string_view outside = diagonal(columns - 1);
  int64_t highest = columns - 1;
  while (highest >= 1 - rows && diagonal(highest) == outside) --highest;
  const std::string_view inside = highest >= 1 - rows ? diagonal(highest) : outside;
  int64_t lowest = highest + 1;
  while (lowest > 1 - rows && diagonal(lowest - 1) == inside) --lowest;
  for (int64_t offset = 1 - rows; offset < lowest; ++offset) {
    if (diagonal(offset) != outside) return std::nullopt;
  }
  auto scalar = [&](std::string_view element) {
    const auto* first = reinterpret_cast<const std::byte*>(element.data());
    return graph::MakeConstant("mask", {dtype, {}}, std::vector(first, first + size));
  };
  return Band{lowest, highest, scalar(inside), scalar(outside)};
}

std::optional<Band> FindBand(const Value& constant) {
  if (!IsOneLargeMatrix(constant)) return std::nullopt;
  const graph::Ints shape = graph::StaticShape(constant.shape());
  std::optional<Band> band;
  evaluate::ConstantSet constants;
  constants.Add(constant);
  constants.Evaluate([&](std::string_view bytes) {
    band = FindBand(bytes, constant.dtype(), shape[shape.size() - 2], shape.back());
  });
  return band;
}

Value EmitBand(Rewriter& graph, const Band& band, const Exprs& shape) {
  const tir::Expr &rows = shape[shape.size() - 2], &columns = shape.back();
  auto count = [&](int64_t first, const Exprs& dimensions) {
    const Value numbers = graph.Emit("arange",
                                     {graph::ScalarConstant(DataType::Int(32), double(first)),
                                      graph::ScalarConstant(DataType::Int(32), 1)},
                                     {{"count", Exprs{tir::Product(dimensions)}}});
    return graph.Emit("reshape", {numbers}, {{"shape", dimensions}});
  };
  Value mask = band.outside;
  if (band.lowest <= band.highest) {
    const Value column = count(0, {columns});
    Value is_inside = graph.Emit("less_equal", {column, count(band.highest, {rows, 1})});
    if (!tir::IsInt(rows, 1 - band.lowest)) {
      const Value is_near = graph.Emit("less_equal", {count(band.lowest, {rows, 1}), column});
      is_inside = graph.Emit("and", {is_inside, is_near});
    }
    mask = graph.Emit("where", {is_inside, band.inside, band.outside});
  }
  return graph.Emit("broadcast_to", {mask}, {{"shape", shape}});
}

class MaskComputer {
 public:
  std::optional<Value> Rewrite(Rewriter& graph, const Node& node) {
    if (node.op->name != "attention") return std::nullopt;
    computed_.clear();
    std::vector<Value> inputs = node.inputs;
    if (!ComputeEach(graph, std::span(inputs).subspan(3), kMostSteps)) return std::nullopt;
    return graph.Emit("attention", inputs, node.attributes);
  }

 private:
  /// Whether any of them changed.
  bool ComputeEach(Rewriter& graph, std::span<Value> values, int steps) {
    bool changed = false;
    for (Value& value : values) {
      const Value before = value;
      value = Computed(graph, before, steps);
      changed |= !value.same_as(before);
    }
    return changed;
  }

  /// The same value, made with no band that is a constant.
  Value Computed(Rewriter& graph, const Value& value, int steps) {
    if (auto known = computed_.find(value); known != computed_.end()) return known->second;
    Value result = value;
    if (value.is_constant()) {
      auto [band, is_new] = bands_.try_emplace(value);
      if (is_new) band->second = FindBand(value);
      if (band->second) result = EmitBand(graph, *band->second, value.shape());
    } else if (const Node* producer = graph.Producer(value); steps > 0 && IsInjective(producer)) {
      const Node node = *producer;
      std::vector<Value> inputs = node.inputs;
      if (ComputeEach(graph, inputs, steps - 1))
        result = graph.Emit(node.op->name, inputs, node.attributes);
    }
    return computed_[value] = result;
  }

  static bool IsInjective(const Node* node) {
    return node != nullptr && node->definition && node->definition->stages.size() == 1 &&
           !node->definition->stages[0].reducer && !node->attributes.Has("function");
  }

  ir::IdentityMap<Value, std::optional<Band>> bands_;
  ir::IdentityMap<Value, Value> computed_;
};

}  // namespace

graph::Function ComputeMasks(const graph::Function& function) {
  MaskComputer computer;
  return Rewriter::Apply(
      function, [&](Rewriter& graph, const Node& node) { return computer.Rewrite(graph, node); });
}

}  // namespace tvm::optimize
