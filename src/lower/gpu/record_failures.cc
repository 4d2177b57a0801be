#include "lower/gpu/record_failures.h"

#include <algorithm>

#include "lower/gpu/clamp_indices.h"
#include "lower/gpu/grid.h"
#include "support/error.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;
namespace record = runtime::failure_record;

constexpr DataType kWord = DataType::Int(32);
constexpr auto kBadIndexMessage = "index {} is out of range for an axis of size {}";

template <typename Node>
bool HasCheck(const Node& node) {
  bool found = false;
  VisitExprs(node, [&](const Expr& part) { found |= AsCheckedIndex(part) != nullptr; });
  return found;
}

bool HasAssert(const Stmt& stmt) {
  bool found = false;
  VisitStmts(stmt, [&](const Stmt& part) { found |= part.As<Assert>() != nullptr; });
  return found;
}

class Recorder {
 public:
  explicit Recorder(FailureReport& report) : report_(report) {}

  Stmt Write(const Stmt& body) {
    const Stmt rewritten = ClampCheckedIndices(Rewrite(body));
    Builder code;
    code.Store(failure_, {0}, -1);
    for (int64_t i = 0; i < value_count_; ++i) code.Store(values_, {i}, 0);
    code.Append(rewritten);
    code.If(!IsWell(), [&] {
      const Buffer before = code.Allocate("claimed_before", kWord, {1});
      const Expr claimed = AddressOf(report_.record({record::kClaimed}));
      code.Instruction(InstructionOp::kExchange,
                       {AddressOf(before({0})), claimed, IntConst(kWord, 1)});
      code.If(Equal(before({0}), 0), [&] { WriteRecord(code); });
    });
    return Allocate{{}, failure_, Allocate{{}, values_, code.Finish()}};
  }

 private:
  Expr IsWell() const { return failure_({0}) < 0; }

  void WriteRecord(Builder& code) const {
    code.Store(report_.record, {record::kTag}, CastTo(kWord, report_.tag));
    code.Store(report_.record, {record::kFailure}, failure_({0}));
    for (int64_t i = 0; i < value_count_; ++i) {
      const Expr high = MakeBinary(BinaryOp::kShiftRight, values_({i}), 32);
      code.Store(report_.record, {record::kValues + 2 * i}, CastTo(kWord, values_({i})));
      code.Store(report_.record, {record::kValues + 2 * i + 1}, CastTo(kWord, high));
    }
  }

  void FailUnless(Builder& code, const Expr& condition, const runtime::KernelFailure& failure,
                  const std::vector<Expr>& values) {
    if (std::ssize(values) > record::kMostValues) {
      throw Unsupported("the assertion \"", failure.message, "\" shows ", values.size(),
                        " values, but the limit in a GPU kernel is ", record::kMostValues, ".");
    }
    std::vector<runtime::KernelFailure>& known = report_.failures;
    const auto is_same = [&](const runtime::KernelFailure& other) {
      return other.kind == failure.kind && other.message == failure.message;
    };
    const int64_t position = std::ranges::find_if(known, is_same) - known.begin();
    if (position == std::ssize(known)) known.push_back(failure);
    value_count_ = std::max<int64_t>(value_count_, std::ssize(values));
    code.If(!condition && IsWell(), [&] {
      for (int64_t i = 0; i < std::ssize(values); ++i) {
        code.Store(values_, {i}, CastTo(kIndexType, values[i]));
      }
      code.Store(failure_, {0}, position);
    });
  }

  Stmt Rewrite(const Stmt& stmt) {
    if (const auto* sequence = stmt.As<Sequence>()) return RewriteFrom(sequence->stmts, 0);
    Builder code;
    code.Append(ChecksOf(stmt));
    if (const auto* node = stmt.As<Assert>()) {
      FailUnless(code, node->condition, {node->error, node->message}, node->values);
    } else if (const auto* loop = stmt.As<While>()) {
      const Expr goes_on = HasAssert(stmt) ? IsWell() : BoolConst(true);
      code.While(IfThenElse(goes_on, loop->condition, BoolConst(false)), [&] {
        code.Append(Rewrite(loop->body));
        code.If(goes_on, [&] { code.Append(ChecksOf(stmt)); });
      });
    } else {
      const bool may_stop_early = stmt.As<For>() && HasAssert(stmt);
      const auto rewrite = [&](const Stmt& child) {
        return may_stop_early ? If{{}, IsWell(), Rewrite(child)} : Rewrite(child);
      };
      code.Append(MapChildren(stmt, rewrite, [](const Expr& child) { return child; }));
    }
    return code.Finish();
  }

  Stmt RewriteFrom(const std::vector<Stmt>& stmts, size_t first) {
    Builder code;
    for (size_t i = first; i < stmts.size(); ++i) {
      code.Append(Rewrite(stmts[i]));
      if (!HasAssert(stmts[i])) continue;
      code.If(IsWell(), [&] { code.Append(RewriteFrom(stmts, i + 1)); });
      break;
    }
    return code.Finish();
  }

  /// Code that makes the checks of the statement's own expressions.
  Stmt ChecksOf(const Stmt& stmt) {
    Builder code;
    ir::IdentitySet<Expr> done;
    if (IsInstruction(stmt, InstructionOp::kCopyAsync)) {
      const std::vector<Expr>& args = stmt.As<Instruction>()->args;
      WriteChecks(code, args.back(), done);
      code.If(args.back(), [&] { WriteChecks(code, args[1], done); });
    } else {
      ForEachChild(
          stmt, [](const Stmt&) {}, [&](const Expr& child) { WriteChecks(code, child, done); });
    }
    return RenewBindings(code.Finish());
  }

  Stmt ChecksOf(const Expr& expr) { return ChecksOf(Evaluate{{}, expr}); }

  void WriteChecks(Builder& code, const Expr& expr, ir::IdentitySet<Expr>& done) {
    if (!done.insert(expr).second || !HasCheck(expr)) return;
    const auto* call = expr.As<Call>();
    if (const auto* let = expr.As<Let>()) {
      WriteChecks(code, let->value, done);
      code.Append(Bind{{}, let->var, let->value, ChecksOf(let->body)});
    } else if (call && call->op == Intrinsic::kIfThenElse) {
      WriteChecks(code, call->args[0], done);
      code.Append(If{{}, call->args[0], ChecksOf(call->args[1]), ChecksOf(call->args[2])});
    } else {
      ForEachChild(expr, [&](const Expr& child) { WriteChecks(code, child, done); });
    }
    if (AsCheckedIndex(expr)) {
      const std::vector<Expr>& args = call->args;
      FailUnless(code, args[0] >= -args[1] && args[0] < args[1],
                 {ErrorKind::kInvalidInput, kBadIndexMessage}, args);
    }
  }

  FailureReport& report_;
  /// A position in the report's failures, or -1.
  const Buffer failure_{"failure", kWord, {1}, Scope::kLocal};
  const Buffer values_{"failure_values", kIndexType, {record::kMostValues}, Scope::kLocal};
  int64_t value_count_ = 0;
};

}  // namespace

PrimFunc RecordFailures(const PrimFunc& kernel, FailureReport& report) {
  if (!HasCheck(kernel->body) && !HasAssert(kernel->body)) return kernel;
  report.record = Buffer("failure_record", kWord, {record::kWords});
  report.tag = Var("failure_tag");
  Grid grid = Grid::Of(kernel->body);
  grid.body = Recorder(report).Write(grid.body);
  PrimFuncNode result{kernel->params, grid.Nest(), kernel->attrs};
  result.params.insert(result.params.end(), {report.record, report.tag});
  return result;
}

}  // namespace tvm::lower
