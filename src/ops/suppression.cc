// The greedy step of non-maximum suppression.
//
//   suppress_overlaps  (corners [images, boxes, 4], candidates [images, classes, count],
//                      limit, threshold)
//            A box's corners are its two least coordinates and then its two greatest. Candidates
//            are numbers of boxes, best first, or -1 for none. Keeps, up to `limit` times, each
//            candidate whose intersection over union with none of those kept exceeds `threshold`.
//            The result has the candidates' shape: in each line those kept, and then -1.

#include <array>

#include "ops/families.h"
#include "ops/procedures.h"

namespace tvm::ops {
namespace {

constexpr int kCoordinates = 4;
using Box = std::array<Expr, kCoordinates>;

Box LoadBox(tir::Builder& code, const Tensor& corners, const Expr& image, const Expr& number) {
  Box box;
  for (int i = 0; i < kCoordinates; ++i) box[i] = code.Bind("corner", corners({image, number, i}));
  return box;
}

Expr AreaOf(const Box& box) {
  const Expr zero = Like(box[0], 0);
  return tir::Max(box[2] - box[0], zero) * tir::Max(box[3] - box[1], zero);
}

/// Boxes that have no area in common give 0 or NaN, and so never overlap.
Expr Overlap(tir::Builder& code, const Box& a, const Box& b, const Expr& threshold) {
  const Expr shared = code.Bind("shared", AreaOf({tir::Max(a[0], b[0]), tir::Max(a[1], b[1]),
                                                  tir::Min(a[2], b[2]), tir::Min(a[3], b[3])}));
  return shared > Like(shared, 0) && shared / (AreaOf(a) + AreaOf(b) - shared) > threshold;
}

Procedure SuppressOverlaps(Operands& operands) {
  const Tensor& corners = operands.input(0);
  const Tensor& candidates = operands.input(1);
  ExpectLength("the shape of the corners", corners->shape.size(), 3);
  ExpectLength("the shape of the candidates", candidates->shape.size(), 3);
  ExpectFloating(corners);
  ExpectSameDtype(corners, operands.input(3));
  const Expr limit = OnlyElement(operands, operands.input(2), "the most boxes");
  const Expr threshold = OnlyElement(operands, operands.input(3), "the threshold of overlap");
  const Expr& count = candidates->shape[2];
  const Tensor result("kept", tir::kIndexType, candidates->shape);

  tir::Builder code;
  ForEachLine(code, candidates->shape, 2, [&](const Indices& line) {
    const Tensor kept = code.Allocate("kept", tir::kIndexType, {});
    code.Store(kept, {}, 0);
    code.Serial("rank", count, [&](const Expr& rank) {
      code.Store(result, Joined(line, {rank}), -1);
      const Expr number = code.Bind("number", candidates(Joined(line, {rank})));
      code.If(number >= 0 && kept({}) < limit, [&] {
        const Box box = LoadBox(code, corners, line[0], number);
        // It ends equal to `kept` only if the box overlaps none.
        const Tensor cursor = code.Allocate("cursor", tir::kIndexType, {});
        code.Store(cursor, {}, 0);
        code.While(cursor({}) < kept({}), [&] {
          const Box rival = LoadBox(code, corners, line[0], result(Joined(line, {cursor({})})));
          const Expr overlaps = Overlap(code, box, rival, threshold);
          code.Store(cursor, {}, tir::MakeSelect(overlaps, kept({}), cursor({})) + 1);
        });
        code.If(tir::Equal(cursor({}), kept({})), [&] {
          code.Store(result, Joined(line, {kept({})}), number);
          code.Store(kept, {}, kept({}) + 1);
        });
      });
    });
  });
  return FinishProcedure(operands.inputs, {result}, code);
}

}  // namespace

std::vector<Operator> SuppressionOperators() {
  return {{.name = "suppress_overlaps", .procedure = SuppressOverlaps}};
}

}  // namespace tvm::ops
