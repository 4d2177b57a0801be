// Operators that work out the parameters of a plainer one, by the conventions that frameworks
// share.
//
//   reshape_inferring  (x)     shape: Exprs, in which one -1 takes the remaining elements;
//                              copy_zeros: flag, by which a 0 stands for x's dimension there
//   strided_slice      (x)     axes: Ints; starts, ends, steps: Exprs, one for each of those. A
//                              negative bound counts from the end, and any is clamped
//   split              (x)     axis; sizes: Exprs. One result for each
//   expand             (x)     shape: Exprs, with which x broadcasts
//   range              (start, limit, step)

#include <algorithm>

#include "arith/analyzer.h"
#include "graph/builder.h"
#include "graph/limits.h"
#include "graph/respell.h"
#include "ops/broadcast.h"
#include "ops/families.h"
#include "ops/ops.h"
#include "tir/equality.h"

namespace tvm::ops {
namespace {

using graph::Builder;
using graph::Value;
using Values = std::vector<Value>;

constexpr int64_t kMaxSize = tir::Var::kMaxSize;

const Value& InputAt(const Values& inputs, size_t index) {
  if (index >= inputs.size()) throw InvalidInput("it needs at least ", index + 1, " inputs");
  return inputs[index];
}

Expr CopyIfZero(Builder& builder, const Expr& entry, const Expr& copied) {
  if (tir::StructuralEqual(entry, copied)) return entry;
  if (tir::AsInt(entry) || !builder.least_sizes().CanProve(entry >= 0))
    return arith::Simplify(tir::MakeSelect(tir::Equal(entry, 0), copied, entry));
  // The model computed this size, and does not mean "copy" by it. A choice here would hide, from
  // every later node, which dimensions are equal.
  builder.Require(entry > 0 || tir::Equal(copied, 0),
                  "a computed size is 0, which would copy the input's size {}; set allowzero",
                  {copied});
  return entry;
}

Values ComposeReshape(Builder& builder, const Values& inputs, const Attributes& attributes) {
  const Value& x = InputAt(inputs, 0);
  Shape shape = attributes.Get<Exprs>("shape");
  graph::CheckRank(shape.size());
  if (attributes.GetOr<int64_t>("copy_zeros", 0) != 0) {
    for (size_t axis = 0; axis < std::min(shape.size(), x.shape().size()); ++axis)
      shape[axis] = CopyIfZero(builder, shape[axis], x.shape()[axis]);
  }

  // A valid shape has only one -1, so beside a constant one every entry is a size.
  const bool is_decided = std::any_of(shape.begin(), shape.end(),
                                      [](const Expr& entry) { return tir::IsInt(entry, -1); });
  Exprs is_inferred;
  Exprs given;
  Expr inferred_count = 0;
  for (const Expr& entry : shape) {
    is_inferred.push_back(is_decided ? tir::BoolConst(tir::IsInt(entry, -1))
                                     : builder.least_sizes().Decide(tir::Equal(entry, -1)));
    given.push_back(arith::Simplify(tir::MakeSelect(is_inferred.back(), 1, entry)));
    inferred_count = inferred_count + tir::CastTo(tir::kIndexType, is_inferred.back());
  }
  builder.Require(inferred_count <= 1, "the shape may hold -1 once, but holds it {} times",
                  {inferred_count});
  const Expr total = tir::Product(x.shape());
  const Expr known = tir::Product(given);
  Expr rest = arith::ExactQuotient(total, known).value_or(total / known);
  // It is then a part of every dimension.
  if (!is_decided) rest = graph::Shortened(builder, rest);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = arith::Simplify(tir::MakeSelect(is_inferred[axis], rest, shape[axis]));
  return {builder.Emit(Get("reshape"), {x}, {{"shape", shape}})};
}

Expr ClampedBound(const Expr& bound, const Expr& extent, const Expr& low, const Expr& high) {
  // Models say "to the end" with the extremes of int64, on which arithmetic would overflow.
  const int64_t number = tir::AsInt(bound).value_or(0);
  if (number >= kMaxSize) return high;
  if (number <= -kMaxSize) return tir::Min(low, high);
  return tir::Min(tir::Max(tir::MakeSelect(bound < 0, bound + extent, bound), low), high);
}

/// How far a forward slice with constant bounds reaches, if that is positive. Where it can, this
/// names `size` just once, so that the shapes along a chain of slices do not double at each one.
Expr ForwardDistance(int64_t start, int64_t stop, const Expr& size) {
  // The slice begins at the greatest of `begins` and ends at the least of `ends`.
  Exprs begins{start >= 0 ? std::min(start, kMaxSize) : 0};
  if (start < 0 && start > -kMaxSize) begins.push_back(size + start);
  Exprs ends{size + std::clamp<int64_t>(stop, -kMaxSize, 0)};
  if (stop >= 0 && stop < kMaxSize) ends.emplace_back(stop);
  Expr distance;
  for (const Expr& begin : begins) {
    for (const Expr& end : ends) {
      const Expr candidate = arith::Simplify(end - begin);
      distance = distance.defined() ? tir::Min(distance, candidate) : candidate;
    }
  }
  return distance;
}

Values ComposeSlice(Builder& builder, const Values& inputs, const Attributes& attributes) {
  const Value& x = InputAt(inputs, 0);
  const Ints& axes = attributes.Get<Ints>("axes");
  for (const char* name : {"starts", "ends", "steps"})
    ExpectLength(name, attributes.Get<Exprs>(name).size(), axes.size());
  Exprs begins(x.rank(), 0);
  Exprs extents = x.shape();
  Exprs steps(x.rank(), 1);
  for (size_t i = 0; i < axes.size(); ++i) {
    const Expr& size = x.shape().at(axes[i]);
    Expr step = attributes.Get<Exprs>("steps")[i];
    if (tir::AsInt(step)) step = std::clamp(*tir::AsInt(step), -kMaxSize, kMaxSize);
    builder.Require(tir::NotEqual(step, 0), "a step is 0");
    const Expr forward = arith::Simplify(step > 0);
    const Expr last = tir::MakeSelect(forward, size, size - 1);
    const Expr& start = attributes.Get<Exprs>("starts")[i];
    const Expr& stop = attributes.Get<Exprs>("ends")[i];
    const Expr begin = ClampedBound(start, size, 0, last);
    const Expr end = ClampedBound(stop, size, tir::MakeSelect(forward, 0, -1), last);
    const Expr ahead = tir::AsInt(start) && tir::AsInt(stop)
                           ? ForwardDistance(*tir::AsInt(start), *tir::AsInt(stop), size)
                           : end - begin;
    const Expr count =
        tir::MakeSelect(forward, tir::CeilDiv(ahead, step), tir::CeilDiv(begin - end, -step));
    begins[axes[i]] = arith::Simplify(begin);
    extents[axes[i]] = arith::Simplify(tir::Max(count, 0));
    steps[axes[i]] = step;
  }
  return {builder.Emit(Get("slice"), {x},
                       {{"begins", begins}, {"extents", extents}, {"steps", steps}})};
}

Values ComposeSplit(Builder& builder, const Values& inputs, const Attributes& attributes) {
  const Value& x = InputAt(inputs, 0);
  const auto axis = static_cast<int>(attributes.Get<int64_t>("axis"));
  const Exprs& sizes = attributes.Get<Exprs>("sizes");
  Exprs offsets{0};
  for (const Expr& size : sizes) {
    builder.Require(size >= 0, "a part has the size {}", {size});
    offsets.push_back(arith::Simplify(offsets.back() + size));
  }
  builder.Require(tir::Equal(offsets.back(), x.shape().at(axis)),
                  "the parts add up to {}, but the axis has the size {}",
                  {offsets.back(), x.shape()[axis]});
  Values parts;
  for (size_t i = 0; i < sizes.size(); ++i) {
    parts.push_back(builder.Emit(Get("slice"), {x},
                                 {{"begins", Replaced(Exprs(x.rank(), 0), axis, offsets[i])},
                                  {"extents", Replaced(x.shape(), axis, arith::Simplify(sizes[i]))},
                                  {"steps", Exprs(x.rank(), 1)}}));
  }
  return parts;
}

Values ComposeExpand(Builder& builder, const Values& inputs, const Attributes& attributes) {
  const Value& x = InputAt(inputs, 0);
  Operands operands(inputs, attributes, builder);
  const Shape& wanted = attributes.Get<Exprs>("shape");
  graph::CheckRank(wanted.size());
  const Shape shape = BroadcastShapes(operands, x.shape(), wanted);
  return {builder.Emit(Get("broadcast_to"), {x}, {{"shape", shape}})};
}

Values ComposeRange(Builder& builder, const Values& inputs, const Attributes&) {
  const auto emit = [&](const char* name, Values operands) {
    return builder.Emit(Get(name), std::move(operands));
  };
  const auto cast = [&](const Value& value, DataType dtype) {
    return builder.Emit(Get("cast"), {value}, {{"dtype", dtype}});
  };
  const bool is_floating = InputAt(inputs, 2).dtype().is_floating();
  const DataType wide = is_floating ? DataType::Float(64) : tir::kIndexType;
  const Value start = cast(inputs[0], wide);
  const Value limit = cast(inputs[1], wide);
  const Value step = cast(inputs[2], wide);
  const Value zero = graph::ScalarConstant(wide, 0);
  const Exprs is_stuck = builder.Elements(emit("equal", {step, zero}), 0, 1);
  ExpectLength("the step", is_stuck.size(), 1);
  builder.Require(tir::Equal(is_stuck[0], 0), "the step is 0");

  const Value backward = emit("subtract", {start, limit});
  const Value rounded_down = is_floating ? emit("floor", {emit("divide", {backward, step})})
                                         : emit("floor_divide", {backward, step});
  const Value count = emit("maximum", {emit("negative", {rounded_down}), zero});
  return {builder.Emit(Get("arange"), {inputs[0], inputs[2]},
                       {{"count", builder.Elements(cast(count, tir::kIndexType), 0)}})};
}

}  // namespace

std::vector<Operator> ShapeRuleOperators() {
  return {
      {.name = "reshape_inferring", .compose = ComposeReshape},
      {.name = "strided_slice", .compose = ComposeSlice},
      {.name = "split", .compose = ComposeSplit},
      {.name = "expand", .compose = ComposeExpand},
      {.name = "range", .compose = ComposeRange},
  };
}

}  // namespace tvm::ops
