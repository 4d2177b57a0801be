// Operators that read between or around the elements of a tensor.
//
//   repeat       (x)                    repeats: Ints, how often each element appears on each axis
//   pick         (x, indices)           axis. The indices have the rank of x, and are clamped to
//                                       the axis. On any other axis, a fixed size of 1 broadcasts
//   interpolate  (x, indices, weights)  axis. A weighted sum of picks, in the type of the weights.
//                                       The indices and weights have one shape, whose extra first
//                                       axis counts the terms. A weight of 0 hides even a NaN
//   overlap_add  (x)                    The transpose of sliding a window: adds each cell of
//                                       x[batch, channel, window..., position...] to its place in
//                                       an image. strides, dilations: Ints; pads (the beginnings)
//                                       and image: Exprs

#include "ops/families.h"
#include "ops/operands.h"

namespace tvm::ops {
namespace {

/// A sum of no more terms than this is spelled out, so that it fuses as elementwise operators do.
constexpr int64_t kMostSpelledTerms = 4;

Tensor Sum(Operands& operands, const std::string& name, const Shape& shape, const Shape& extents,
           const Operands::Term& term) {
  const int64_t count = tir::AsInt(tir::Product(extents)).value_or(0);
  if (count < 1 || count > kMostSpelledTerms)
    return operands.Reduce(name, BinaryOp::kAdd, shape, extents, term);
  return operands.Compute(name, shape, [&](const Indices& i) {
    Expr total = term(i, tir::Unflatten(0, extents));
    for (int64_t k = 1; k < count; ++k) total = total + term(i, tir::Unflatten(k, extents));
    return total;
  });
}

Tensor DefineRepeat(Operands& operands) {
  const Tensor& x = operands.input(0);
  const Ints& repeats = operands.attributes.Get<Ints>("repeats");
  ExpectLength("repeats", repeats.size(), x->shape.size());
  Shape shape;
  for (int axis = 0; axis < RankOf(x); ++axis) {
    if (repeats[axis] < 1) throw InvalidInput("it cannot repeat ", repeats[axis], " times");
    shape.push_back(x->shape[axis] * repeats[axis]);
  }
  return operands.Compute("repeat", shape, [&](Indices i) {
    for (int axis = 0; axis < RankOf(x); ++axis) i[axis] = i[axis] / repeats[axis];
    return x(i);
  });
}

Shape PickedShape(Operands& operands, const Tensor& x, const Shape& indices, int axis) {
  ExpectLength("the shape of the indices", indices.size(), x->shape.size());
  Shape shape = indices;
  for (int other = 0; other < RankOf(x); ++other) {
    if (other == axis || tir::IsInt(x->shape[other], 1)) continue;
    shape[other] = x->shape[other];
    if (tir::IsInt(indices[other], 1)) continue;
    operands.Require(tir::Equal(indices[other], shape[other]),
                     "its operands have the sizes {} and {} on axis {}",
                     {shape[other], indices[other], other});
  }
  operands.Require(x->shape[axis] > 0 || tir::Equal(tir::Product(shape), 0),
                   "it takes elements from an axis that has none");
  return shape;
}

Indices Broadcast(const Tensor& tensor, Indices i) {
  for (int axis = 0; axis < RankOf(tensor); ++axis)
    if (tir::IsInt(tensor->shape[axis], 1)) i[axis] = 0;
  return i;
}

Expr Picked(const Tensor& x, const Indices& i, int axis, const Expr& index) {
  if (!index.dtype().is_integer())
    throw InvalidInput("the indices must be integers, but are ", index.dtype());
  const Expr clamped =
      tir::Max(tir::Min(tir::CastTo(tir::kIndexType, index), x->shape[axis] - 1), 0);
  return x(Broadcast(x, Replaced(i, axis, clamped)));
}

Tensor DefinePick(Operands& operands) {
  const Tensor& x = operands.input(0);
  const Tensor& indices = operands.input(1);
  const int axis = AxisOf(operands, x);
  return operands.Compute(
      "pick", PickedShape(operands, x, indices->shape, axis),
      [&](const Indices& i) { return Picked(x, i, axis, indices(Broadcast(indices, i))); });
}

Tensor DefineInterpolate(Operands& operands) {
  const Tensor& x = operands.input(0);
  const Tensor& indices = operands.input(1);
  const Tensor& weights = operands.input(2);
  const int axis = AxisOf(operands, x);
  ExpectFloating(weights);
  ExpectRankAtLeast(indices, 1);
  ExpectLength("the shape of the weights", weights->shape.size(), indices->shape.size());
  for (int each = 0; each < RankOf(indices); ++each) {
    RequireOfShapes(operands, tir::Equal(indices->shape[each], weights->shape[each]),
                    "the indices are [], but the weights are []", {indices->shape, weights->shape});
  }
  const Shape shape = PickedShape(operands, x, WithoutAxis(indices->shape, 0), axis);
  const auto term = [&](const Indices& i, const Indices& k) {
    const Indices at = Broadcast(indices, Joined(k, i));
    const Expr value = tir::CastTo(weights->dtype, Picked(x, i, axis, indices(at)));
    const Expr zero = Like(value, 0);
    return tir::MakeSelect(tir::Equal(weights(at), zero), zero, weights(at) * value);
  };
  return Sum(operands, "interpolate", shape, {indices->shape[0]}, term);
}

Tensor DefineOverlapAdd(Operands& operands) {
  const Tensor& x = operands.input(0);
  const Ints& strides = operands.attributes.Get<Ints>("strides");
  const Ints& dilations = operands.attributes.Get<Ints>("dilations");
  const Exprs& pads = operands.attributes.Get<Exprs>("pads");
  const Exprs& image = operands.attributes.Get<Exprs>("image");
  const int rank = static_cast<int>(image.size());
  ExpectLength("the shape of the windows", x->shape.size(), 2 + 2 * image.size());
  for (size_t length : {strides.size(), dilations.size(), pads.size()})
    ExpectLength("each list of a window", length, image.size());

  // Without dilation, only every stride-th cell of a window can land on a given place.
  Shape candidates;
  for (int axis = 0; axis < rank; ++axis) {
    operands.Require(image[axis] >= 0, "the image has the size {}", {image[axis]});
    const Expr& cells = x->shape[2 + axis];
    candidates.push_back(dilations[axis] == 1 ? tir::CeilDiv(cells, strides[axis]) : cells);
  }
  const auto term = [&](const Indices& i, const Indices& k) {
    Indices source = Part(i, 0, 2);
    Indices positions;
    Expr lands = tir::BoolConst(true);
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t stride = strides[axis];
      const Expr place = i[2 + axis] + pads[axis];
      if (dilations[axis] == 1) {
        source.push_back(place % stride + k[axis] * stride);
        positions.push_back(place / stride - k[axis]);
        lands = lands && source.back() < x->shape[2 + axis];
      } else {
        const Expr start = place - k[axis] * dilations[axis];
        source.push_back(k[axis]);
        positions.push_back(start / stride);
        lands = lands && tir::Equal(start % stride, 0);
      }
      lands = lands && positions.back() >= 0 && positions.back() < x->shape[2 + rank + axis];
    }
    const Expr cell = Widened(x(Joined(source, positions)));
    return tir::IfThenElse(lands, cell, Like(cell, 0));
  };
  const Shape shape = Joined(Part(x->shape, 0, 2), image);
  return Narrowed(operands, Sum(operands, "overlap_add", shape, candidates, term), x->dtype);
}

}  // namespace

std::vector<Operator> SamplingOperators() {
  return {
      {"repeat", DefineRepeat},
      {"pick", DefinePick},
      {"interpolate", DefineInterpolate},
      {"overlap_add", DefineOverlapAdd},
  };
}

}  // namespace tvm::ops
