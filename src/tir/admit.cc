#include "tir/admit.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_map>

#include "support/error.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/spelling.h"
#include "tir/traverse.h"
#include "tir/verifier.h"

namespace tvm::tir {
namespace {

/// No GPU has more threads in a block, or room for more stages of a pipeline.
constexpr int64_t kLargestTileFactor = 1024;
/// The size in bytes must not overflow.
constexpr double kMostElements = 0x1p59;

template <typename Check>
auto BlamingTheUser(const Check& check) {
  try {
    return check();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInternal) throw;
    throw InvalidInput(error.what() + std::string_view(InternalError("").what()).size());
  }
}

void RequireValue(const Expr& operand) {
  if (operand.dtype().is_void()) throw InvalidInput(operand, " has no value");
}

/// A letter for each argument: a place, a scalar value or an integer constant.
std::string_view SignatureOf(InstructionOp op) {
  static constexpr std::array kSignatures{"cvvv", "", "pvv", "ppv", "ppcv", "", "c", "ppc", "ppp"};
  return kSignatures.at(static_cast<size_t>(op));
}

bool Fits(char letter, const Expr& argument) {
  const auto* call = argument.As<Call>();
  if (letter == 'p') return call != nullptr && call->op == Intrinsic::kAddressOf;
  return argument.dtype().is_scalar() && (letter == 'v' || AsInt(argument));
}

void Check(const Instruction& node) {
  const std::string_view signature = SignatureOf(node.op);
  const bool has_count = node.op == InstructionOp::kLaunch ? node.args.size() >= signature.size()
                                                           : node.args.size() == signature.size();
  if (!has_count || !std::equal(signature.begin(), signature.end(), node.args.begin(), Fits)) {
    throw InvalidInput(NameOf(node.op), " cannot take the arguments ", ListText(node.args));
  }
}

void Check(const Tile& node) {
  int64_t largest = node.stages;
  for (const TileAxis& axis : node.layout) {
    largest = std::max({largest, axis.groups, axis.lanes, axis.run});
  }
  if (node.layout.size() != (node.op == TileOp::kPipeline ? 0 : 2) ||
      largest > kLargestTileFactor) {
    throw InvalidInput("a tile needs a layout of two axes, a pipeline none, and no number above ",
                       kLargestTileFactor);
  }
}

void Check(const Assert& node) {
  const auto is_number = [](const Expr& value) {
    return value.dtype().is_integer() && value.dtype().is_scalar();
  };
  // That placeholder would take a value for an address.
  const bool shows_shape = node.message.find("{shape}") != std::string::npos;
  if (!std::all_of(node.values.begin(), node.values.end(), is_number) ||
      (shows_shape && !node.values.empty())) {
    throw InvalidInput("an assertion's message can only show integers, each at a {}");
  }
}

void Check(const Block& node) {
  for (const IterVar& iter : node.iters) {
    if (iter.var->min != Variable{}.min || iter.var->max != Variable{}.max) {
      throw InvalidInput("the axis ", iter.var->name, " can only have the range of its extent");
    }
  }
}

template <typename Node>
void Check(const Node&) {}

/// Analyses tell a vector access by its last index.
std::vector<Expr> WithLanesLast(std::vector<Expr> indices) {
  int lanes = 1;
  for (const Expr& index : indices) lanes = std::max(lanes, index.dtype().lanes());
  if (lanes > 1) indices.back() = MakeBroadcast(indices.back(), lanes);
  return indices;
}

/// A caller checks these before the function runs, with integer arithmetic.
void CheckDimensions(const Buffer& param) {
  for (const Expr& extent : param->shape) {
    VisitExprs(extent, [&](const Expr& part) {
      if (part.As<Load>() == nullptr && !part.dtype().is_floating()) return;
      throw InvalidInput("the shape of ", param->name, " cannot depend on ", part);
    });
  }
}

class Measurer {
 public:
  int64_t Levels(const Expr& expr) {
    if (const auto found = levels_.find(expr.get()); found != levels_.end()) return found->second;
    int64_t deepest = 0;
    ForEachChild(expr, [&](const Expr& child) { deepest = std::max(deepest, Levels(child)); });
    return levels_[expr.get()] = deepest + 1;
  }

  int64_t Levels(const Stmt& stmt) {
    ++statements;
    int64_t deepest = 0;
    const auto descend = [&](const auto& child) { deepest = std::max(deepest, Levels(child)); };
    ForEachChild(stmt, descend, descend);
    return deepest + 1;
  }

  int64_t statements = 0;

 private:
  std::unordered_map<const ExprNode*, int64_t> levels_;
};

}  // namespace

Expr Admit(const Expr& expr) {
  ForEachChild(expr, RequireValue);
  if (const auto* var = expr.As<Variable>(); var != nullptr && var->min > var->max) {
    throw InvalidInput("the range of ", var->name, " is empty");
  }
  return BlamingTheUser([&] {
    const auto* load = expr.As<Load>();
    Expr built = load != nullptr ? MakeLoad(load->buffer, WithLanesLast(load->indices), load->mask)
                                 : Reconstruct(expr);
    VerifyTypes(built);
    if (const Call* choice = AsCallOf(built, Intrinsic::kIfThenElse);
        choice != nullptr && !choice->args[0].dtype().is_scalar()) {
      throw InvalidInput("if_then_else cannot choose lane by lane. Use Select");
    }
    if (built.dtype().code() == DataType::kHandle && built.dtype().lanes() > 1) {
      throw InvalidInput("there are no vectors of handles");
    }
    return built;
  });
}

Stmt Admit(const Stmt& stmt) {
  if (const auto* sequence = stmt.As<Sequence>()) return MakeSequence(sequence->stmts);
  if (stmt.As<Evaluate>() == nullptr) {
    ForEachChild(
        stmt, [](const Stmt&) {}, RequireValue);
  }
  stmt.Visit([](const auto& node) { Check(node); });
  return BlamingTheUser([&] {
    const auto* store = stmt.As<Store>();
    Stmt built = store != nullptr ? MakeStore(store->buffer, WithLanesLast(store->indices),
                                              store->value, store->mask)
                                  : stmt;
    VerifyTypes(built);
    return built;
  });
}

Buffer Admit(const Buffer& buffer) {
  if (!buffer->dtype.is_scalar()) {
    throw InvalidInput("the elements of ", buffer->name, " cannot be ", buffer->dtype);
  }
  double elements = 1;
  for (const Expr& extent : buffer->shape) {
    const int64_t size = AsInt(extent).value_or(1);
    elements *= static_cast<double>(size);
    if (extent.dtype() != kIndexType || size < 0 || size > Var::kMaxSize ||
        elements > kMostElements) {
      throw InvalidInput(buffer->name, " cannot have the size ", extent);
    }
  }
  return buffer;
}

PrimFunc Admit(const PrimFunc& func) {
  for (const Param& param : func->params) {
    if (const auto* buffer = std::get_if<Buffer>(&param)) CheckDimensions(*buffer);
  }
  try {
    Verify(func);
    return func;
  } catch (const Error&) {
    return BlamingTheUser([&] {
      PrimFunc renewed = func.WithBody(RenewBindings(func->body));
      Verify(renewed);
      return renewed;
    });
  }
}

Measure MeasureOf(const Expr& expr) { return {Measurer().Levels(expr), 0}; }

Measure MeasureOf(const Stmt& stmt) {
  Measurer measurer;
  const int64_t levels = measurer.Levels(stmt);
  return {levels, measurer.statements};
}

}  // namespace tvm::tir
