#include "lower/gpu/tiles/copy.h"

#include <cmath>

#include "support/error.h"
#include "tir/op.h"

namespace tvm::lower::tiles {

using tir::Expr;

namespace {

constexpr std::array<bool, 2> kUnrollBoth{true, true};

bool IsZeroBits(const Expr& expr) {
  std::optional<double> value = tir::AsFloat(expr);
  return value ? *value == 0 && !std::signbit(*value) : tir::IsInt(expr, 0);
}

/// Whether `expr` can be evaluated even where the program would not have.
bool IsHarmless(const Expr& expr) {
  bool harmless = true;
  tir::VisitExprs(expr, [&](const Expr& part) {
    harmless &= part.As<tir::Load>() == nullptr && part.As<tir::Call>() == nullptr;
  });
  return harmless;
}

bool IsAlignedRun(const Expr& value, const tir::Var& element, int64_t run,
                  arith::Analyzer& analyzer) {
  const auto* load = value.As<tir::Load>();
  if (load == nullptr || load->buffer->scope != tir::Scope::kGlobal) return false;
  Expr position = load->indices.size() == 1 ? load->indices[0]
                                            : tir::Flatten(load->indices, load->buffer->shape);
  Expr start = analyzer.Simplify(run == 1 ? position : position - element);
  return IsHarmless(start) && !tir::Uses(start, element) &&
         analyzer.CanProve(tir::Equal(start % run, 0));
}

}  // namespace

TileCopy::TileCopy(const tir::Tile& tile, const BlockContext& block)
    : share_(tile, block.thread), condition_(tir::BoolConst(true)) {
  const AxisShare& rows = share_.axes[0];
  const AxisShare& columns = share_.axes[1];
  const int64_t run = columns.axis.run;
  const auto* store = share_.body.As<tir::Store>();
  if (store == nullptr || store->buffer->scope != tir::Scope::kShared ||
      store->indices.size() != 2 || !store->indices[0].same_as(rows.var) ||
      !store->indices[1].same_as(columns.var) || !tir::IsInt(columns.extent % run, 0))
    throw InternalError("a tile must copy whole runs to its own points of shared memory: ",
                        tile.body);
  target_ = store->buffer;

  arith::Analyzer& analyzer = block.analyzer;
  analyzer.Scoped([&] {
    analyzer.Bind(rows.var, 0, rows.extent);
    analyzer.Bind(run_, 0, columns.extent / run);
    analyzer.Bind(element_, 0, run);
    value_ = tir::Substitute(store->value, {{columns.var, run_ * run + element_}});
    while (const auto* call = value_.As<tir::Call>()) {
      if (call->op != tir::Intrinsic::kIfThenElse || !IsZeroBits(call->args[2])) break;
      Expr condition = analyzer.Simplify(call->args[0]);
      if (tir::Uses(condition, element_) || !IsHarmless(condition)) break;
      condition_ = condition_ && condition;
      value_ = call->args[1];
    }
    value_ = analyzer.Simplify(value_);
    const int64_t bytes = run * target_->dtype.bytes();
    can_be_async_ = block.gpu.has_tensor_cores && (bytes == 4 || bytes == 8 || bytes == 16) &&
                    IsAlignedRun(value_, element_, run, analyzer);
  });
}

tir::VarMap TileCopy::RunAt(const Slots& first, tir::VarMap point) const {
  const auto& [rows, columns] = share_.axes;
  point[rows.var] = rows.Position(first[0]);
  point[run_] = columns.Position(first[1]) / columns.axis.run;
  point[element_] = 0;
  return point;
}

void TileCopy::StartAsync(tir::Builder& code, const tir::VarMap& step) const {
  const Expr bytes = share_.axes[1].axis.run * target_->dtype.bytes();
  share_.ForEachRun(code, kUnrollBoth, [&](const Slots& first) {
    tir::VarMap point = RunAt(first, step);
    Expr to = target_({share_.axes[0].Position(first[0]), share_.axes[1].Position(first[1])});
    code.Instruction(tir::InstructionOp::kCopyAsync,
                     {tir::AddressOf(to), tir::AddressOf(tir::Substitute(value_, point)), bytes,
                      tir::Substitute(condition_, point)});
  });
}

tir::Buffer TileCopy::AllocateRegisters(tir::Builder& code) const {
  return code.Allocate(target_->name + "_next", target_->dtype,
                       {share_.axes[0].slots(), share_.axes[1].slots()});
}

void TileCopy::Load(tir::Builder& code, const tir::Buffer& registers,
                    const tir::VarMap& step) const {
  share_.ForEachRun(code, kUnrollBoth, [&](const Slots& first) {
    tir::VarMap point = RunAt(first, step);
    auto fill = [&](const Expr& value, bool as_vector) {
      share_.ForEachInRun(code, first, as_vector, [&](const Slots& slots) {
        point[element_] = slots[1] - first[1];
        code.Store(registers, {slots[0], slots[1]},
                   tir::RenewBindings(tir::Substitute(value, point)));
      });
    };
    code.If(
        tir::Substitute(condition_, point), [&] { fill(value_, true); },
        [&] { fill(tir::Const(target_->dtype, 0), false); });
  });
}

void TileCopy::Store(tir::Builder& code, const tir::Buffer& registers) const {
  share_.ForEachRun(code, kUnrollBoth, [&](const Slots& first) {
    share_.ForEachInRun(code, first, true, [&](const Slots& slots) {
      code.Store(target_, {share_.axes[0].Position(slots[0]), share_.axes[1].Position(slots[1])},
                 registers({slots[0], slots[1]}));
    });
  });
}

tir::Stmt LowerCopy(const tir::Tile& tile, const BlockContext& block) {
  TileCopy copy(tile, block);
  tir::Builder code;
  tir::Buffer registers = copy.AllocateRegisters(code);
  copy.Load(code, registers, {});
  copy.Store(code, registers);
  return code.Finish();
}

}  // namespace tvm::lower::tiles
