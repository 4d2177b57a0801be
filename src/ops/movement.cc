// Operators that move elements to places that do not depend on data.
//
//   reshape transpose broadcast_to concat       as in ops.h
//   slice      (x)             as in ops.h; whoever emits it keeps it inside x
//   roll       (x)             axis; start: Exprs, one, the position on it that comes first
//   tile       (x)             repeats: Exprs, one for each axis
//   pad        (x[, fill])     pads: Exprs, the beginnings and then the ends, where a negative one
//                              crops; mode: "constant", "edge", "reflect" or "wrap"

#include <algorithm>
#include <numeric>
#include <span>

#include "arith/analyzer.h"
#include "graph/limits.h"
#include "ops/broadcast.h"
#include "ops/families.h"
#include "tir/equality.h"

namespace tvm::ops {
namespace {

void RequireSizes(Operands& operands, const Shape& shape) {
  graph::CheckRank(shape.size());
  for (const Expr& extent : shape)
    RequireOfShapes(operands, extent >= 0, "the shape [] has a negative size", {shape});
}

Tensor DefineReshape(Operands& operands) {
  const Tensor& x = operands.input(0);
  const Shape& shape = operands.attributes.Get<Exprs>("shape");
  RequireSizes(operands, shape);
  Tensor result = operands.Compute("reshape", shape, [&](const Indices& i) {
    return x(tir::Unflatten(tir::Flatten(i, shape), x->shape));
  });
  RequireOfShapes(operands, tir::Equal(tir::Product(x->shape), tir::Product(shape)),
                  "the shapes [] and [] do not have the same number of elements",
                  {x->shape, shape});
  return result;
}

Tensor DefineTranspose(Operands& operands) {
  const Tensor& x = operands.input(0);
  const Ints& axes = operands.attributes.Get<Ints>("axes");
  Ints identity(RankOf(x));
  std::iota(identity.begin(), identity.end(), 0);
  if (!std::is_permutation(axes.begin(), axes.end(), identity.begin(), identity.end()))
    throw InvalidInput(ListText(axes), " is no order of the axes of ", ListText(x->shape));
  if (axes == identity) return x;
  Shape shape;
  for (int64_t axis : axes) shape.push_back(x->shape[axis]);
  return operands.Compute("transpose", shape, [&](const Indices& i) {
    Indices source(i.size());
    for (size_t axis = 0; axis < i.size(); ++axis) source[axes[axis]] = i[axis];
    return x(source);
  });
}

Tensor DefineBroadcastTo(Operands& operands) {
  const Tensor& x = operands.input(0);
  const Shape& shape = operands.attributes.Get<Exprs>("shape");
  if (tir::StructuralEqual(shape, x->shape)) return x;
  RequireSizes(operands, shape);
  RequireBroadcastable(operands, x->shape, shape);
  return operands.Compute("broadcast_to", shape,
                          [&](const Indices& i) { return BroadcastLoad(x, shape, i); });
}

Tensor DefineSlice(Operands& operands) {
  const Tensor& x = operands.input(0);
  const Exprs& begins = operands.attributes.Get<Exprs>("begins");
  const Exprs& extents = operands.attributes.Get<Exprs>("extents");
  const Exprs& steps = operands.attributes.Get<Exprs>("steps");
  for (const Exprs* list : {&begins, &extents, &steps})
    ExpectLength("each list of a slice", list->size(), x->shape.size());
  if (tir::StructuralEqual(extents, x->shape) && tir::StructuralEqual(steps, Exprs(RankOf(x), 1)))
    return x;
  return operands.Compute("slice", extents, [&](Indices i) {
    for (size_t axis = 0; axis < i.size(); ++axis) i[axis] = begins[axis] + i[axis] * steps[axis];
    return x(i);
  });
}

struct Piece {
  Tensor tensor;
  Expr offset;
};

/// Finds the piece by halving, so that many pieces make no deep expression.
Expr LoadFromPieces(std::span<const Piece> pieces, const Indices& i, int axis) {
  if (pieces.size() == 1) return pieces[0].tensor(Replaced(i, axis, i[axis] - pieces[0].offset));
  const size_t half = pieces.size() / 2;
  return tir::IfThenElse(i[axis] < pieces[half].offset, LoadFromPieces(pieces.first(half), i, axis),
                         LoadFromPieces(pieces.subspan(half), i, axis));
}

Tensor DefineConcat(Operands& operands) {
  const Tensor& first = operands.input(0);
  const int axis = AxisOf(operands, first);
  std::vector<Piece> pieces;
  Expr length = 0;
  for (const Tensor& x : operands.inputs) {
    ExpectSameDtype(first, x);
    Expr agree = tir::BoolConst(RankOf(x) == RankOf(first));
    for (int other = 0; other < std::min(RankOf(x), RankOf(first)); ++other)
      if (other != axis) agree = agree && tir::Equal(x->shape[other], first->shape[other]);
    RequireOfShapes(operands, agree, Text("the shapes [] and [] may differ only on axis ", axis),
                    {first->shape, x->shape});
    if (tir::IsInt(x->shape[axis], 0)) continue;
    pieces.push_back({x, length});
    length = arith::Simplify(length + x->shape[axis]);
  }
  if (pieces.size() <= 1) return pieces.empty() ? first : pieces[0].tensor;
  return operands.Compute("concat", Replaced(first->shape, axis, length),
                          [&](const Indices& i) { return LoadFromPieces(pieces, i, axis); });
}

Tensor DefineRoll(Operands& operands) {
  const Tensor& x = operands.input(0);
  const int axis = AxisOf(operands, x);
  const Expr& start = operands.attributes.Get<Exprs>("start").at(0);
  return operands.Compute("roll", x->shape, [&](const Indices& i) {
    return x(Replaced(i, axis, (i[axis] + start) % x->shape[axis]));
  });
}

Tensor DefineTile(Operands& operands) {
  const Tensor& x = operands.input(0);
  const Exprs& repeats = operands.attributes.Get<Exprs>("repeats");
  ExpectLength("repeats", repeats.size(), x->shape.size());
  Shape shape;
  for (int axis = 0; axis < RankOf(x); ++axis) {
    operands.Require(repeats[axis] >= 0, "it cannot repeat {} times", {repeats[axis]});
    shape.push_back(x->shape[axis] * repeats[axis]);
  }
  return operands.Compute("tile", shape, [&](Indices i) {
    for (int axis = 0; axis < RankOf(x); ++axis)
      if (!tir::IsInt(repeats[axis], 1)) i[axis] = i[axis] % x->shape[axis];
    return x(i);
  });
}

/// Brings any position into [0, length).
Expr Fold(const std::string& mode, const Expr& position, const Expr& length) {
  if (mode == "edge") return tir::Min(tir::Max(position, 0), length - 1);
  if (mode == "wrap") return position % length;
  const Expr period = tir::Max(2 * (length - 1), 1);
  return tir::Min(position % period, period - position % period);
}

Tensor DefinePad(Operands& operands) {
  const Tensor& x = operands.input(0);
  const int rank = RankOf(x);
  const Exprs& pads = operands.attributes.Get<Exprs>("pads");
  const std::string& mode = operands.attributes.Get<std::string>("mode");
  if (mode != "constant" && mode != "edge" && mode != "reflect" && mode != "wrap")
    throw InvalidInput("the mode \"", mode, "\" is not constant, edge, reflect or wrap");
  ExpectLength("pads", pads.size(), 2 * x->shape.size());
  if (tir::StructuralEqual(pads, Exprs(pads.size(), 0))) return x;
  Shape shape;
  for (int axis = 0; axis < rank; ++axis)
    shape.push_back(x->shape[axis] + pads[axis] + pads[rank + axis]);
  RequireSizes(operands, shape);

  if (mode == "constant") {
    const Expr fill = operands.inputs.size() > 1
                          ? OnlyElement(operands, operands.input(1), "the fill")
                          : tir::Const(x->dtype, 0);
    ExpectSameDtype(x, operands.inputs.back());
    return operands.Compute("pad", shape, [&](Indices i) {
      for (int axis = 0; axis < rank; ++axis) i[axis] = i[axis] - pads[axis];
      return te::LoadOr(x, i, fill);
    });
  }
  return operands.Compute("pad", shape, [&](Indices i) {
    for (int axis = 0; axis < rank; ++axis) {
      if (tir::IsInt(pads[axis], 0) && tir::IsInt(pads[rank + axis], 0)) continue;
      const Expr cropped = tir::Max(-pads[axis], 0);
      const Expr kept = x->shape[axis] - cropped - tir::Max(-pads[rank + axis], 0);
      operands.Require(kept > 0 || tir::Equal(shape[axis], 0),
                       "axis {} has no elements to pad with", {axis});
      i[axis] = cropped + Fold(mode, i[axis] - pads[axis] - cropped, kept);
    }
    return x(i);
  });
}

}  // namespace

std::vector<Operator> MovementOperators() {
  return {
      {.name = "reshape", .define = DefineReshape, .only_reshapes = true},
      {"transpose", DefineTranspose},
      {"broadcast_to", DefineBroadcastTo},
      {"slice", DefineSlice},
      {"concat", DefineConcat},
      {"roll", DefineRoll},
      {"tile", DefineTile},
      {"pad", DefinePad},
  };
}

}  // namespace tvm::ops
