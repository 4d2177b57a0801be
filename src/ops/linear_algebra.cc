// Factorizations of matrices.
//
//   determinant  (x)    of each square matrix in the last two axes. The second result is the
//                       storage in which it is worked out

#include "ops/families.h"
#include "ops/procedures.h"

namespace tvm::ops {
namespace {

/// Gaussian elimination with partial pivoting, of the matrix that `batch` indexes in `work`.
struct Elimination {
  Expr At(const Expr& row, const Expr& column) const { return work(Joined(batch, {row, column})); }
  void Set(const Expr& row, const Expr& column, const Expr& value) const {
    code.Store(work, Joined(batch, {row, column}), value);
  }
  void ForEachFrom(const Expr& first, const tir::Builder::LoopBody& body) const {
    code.Serial("offset", work->shape.back() - first,
                [&](const Expr& offset) { body(first + offset); });
  }

  /// The row of the largest entry, or of a NaN, from the diagonal down.
  Expr FindPivot(const Expr& step) const {
    const auto size = [&](const Expr& row) {
      return tir::MakeCall(tir::Intrinsic::kAbs, {At(row, step)});
    };
    const Tensor best = code.Allocate("best", tir::kIndexType, {});
    code.Store(best, {}, step);
    ForEachFrom(step + 1, [&](const Expr& row) {
      code.If(size(row) > size(best({})) || tir::NotEqual(size(row), size(row)),
              [&] { code.Store(best, {}, row); });
    });
    return code.Bind("pivot_row", best({}));
  }

  /// Clears a column below the diagonal, and gives its factor of the determinant.
  Expr ClearColumn(const Expr& step) const {
    const Expr pivot_row = FindPivot(step);
    ForEachFrom(step, [&](const Expr& column) {
      const Expr held = code.Bind("held", At(step, column));
      Set(step, column, At(pivot_row, column));
      Set(pivot_row, column, held);
    });
    const Expr pivot = code.Bind("pivot", At(step, step));
    code.If(tir::NotEqual(pivot, Like(pivot, 0)), [&] {
      ForEachFrom(step + 1, [&](const Expr& row) {
        const Expr ratio = code.Bind("ratio", At(row, step) / pivot);
        ForEachFrom(step + 1, [&](const Expr& column) {
          Set(row, column, At(row, column) - ratio * At(step, column));
        });
      });
    });
    return tir::MakeSelect(tir::Equal(pivot_row, step), pivot, -pivot);
  }

  tir::Builder& code;
  Tensor work;
  Indices batch;
};

Procedure Determinant(Operands& operands) {
  const Tensor& x = operands.input(0);
  ExpectFloating(x);
  ExpectRankAtLeast(x, 2);
  const Expr& order = x->shape.back();
  RequireOfShapes(operands, tir::Equal(x->shape[RankOf(x) - 2], order),
                  "the matrices of the shape [] are not square", {x->shape});
  const Expr one = Widened(tir::Const(x->dtype, 1));
  const Tensor result("determinant", x->dtype, Part(x->shape, 0, RankOf(x) - 2));
  const Tensor work("work", one.dtype(), x->shape);
  tir::Builder code;
  code.Parallel("matrix", tir::Product(result->shape), [&](const Expr& number) {
    const Elimination matrix{code, work, tir::Unflatten(number, result->shape)};
    code.Nest("i", {order, order}, [&](const Indices& i) {
      matrix.Set(i[0], i[1], Widened(x(Joined(matrix.batch, i))));
    });
    const Tensor product = code.Allocate("product", one.dtype(), {});
    code.Store(product, {}, one);
    code.Serial("step", order, [&](const Expr& step) {
      code.Store(product, {}, product({}) * matrix.ClearColumn(step));
    });
    code.Store(result, matrix.batch, tir::CastTo(x->dtype, product({})));
  });
  return FinishProcedure({x}, {result, work}, code);
}

}  // namespace

std::vector<Operator> LinearAlgebraOperators() {
  return {{.name = "determinant", .procedure = Determinant}};
}

}  // namespace tvm::ops
