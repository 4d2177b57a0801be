// tensorize(k_1, "dot8")
//
//   for k_0, k_1 in T.grid(4, 8):                    for k_0 in range(4):
//       S[()] += A[k_0 * 8 + k_1] * B[k_0 * 8 + k_1]     dot8(S, A[k_0 * 8:], B[k_0 * 8:])

#include <algorithm>
#include <map>

#include "arith/analyzer.h"
#include "schedule/allocation.h"
#include "schedule/blockize.h"
#include "schedule/intrinsic_match.h"
#include "schedule/nest.h"
#include "schedule/reduction.h"
#include "schedule/shrink.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

/// Writes the implementation in terms of the function's buffers.
class Instantiation {
 public:
  Instantiation(const Step& step, const PrimFunc& implementation)
      : step_(step),
        implementation_(implementation),
        accesses_(arith::CollectAccesses(implementation->body)),
        body_(RenewBindings(WithoutBlocks(implementation->body))) {}

  Stmt Write(const PrimFunc& description, const IntrinsicMatch& match) {
    const std::vector<Param>& params = implementation_->params;
    if (params.size() != description->params.size()) RefuseSignature();
    for (size_t position = 0; position < params.size(); ++position) {
      const Param& described = description->params[position];
      if (described.index() != params[position].index()) RefuseSignature();
      if (const auto* scalar = std::get_if<Var>(&described)) {
        BindSymbol(std::get<Var>(params[position]), ValueOf(*scalar, match));
      } else {
        BindBuffer(position, std::get<Buffer>(described), match);
      }
    }
    Stmt body = WithStrides(Substitute(body_, symbols_));
    for (const auto& [stand_in, operand] : operands_) {
      body = Relocate(body, stand_in, operand.buffer, std::bind_front(&Operand::Place, operand));
    }
    return body;
  }

 private:
  Expr ValueOf(const Expr& described, const IntrinsicMatch& match) const {
    for (const Var& symbol : FreeVars(described)) {
      if (!match.values.contains(symbol))
        step_.Refuse("the description does not use ", symbol, ".");
    }
    return Substitute(described, match.values);
  }

  void BindBuffer(size_t position, const Buffer& described, const IntrinsicMatch& match) {
    const Buffer& param = std::get<Buffer>(implementation_->params[position]);
    if (!match.operands.contains(described)) {
      step_.Refuse("the description does not use ", described->name, ".");
    }
    if (param->dtype != described->dtype || param->shape.size() != described->shape.size()) {
      RefuseSignature();
    }
    for (const Access& access : arith::AccessesOf(accesses_, param)) {
      if (access.indices.size() != param->shape.size()) step_.Refuse(access, " has a flat index.");
    }
    std::vector<Expr> shape;
    for (const Expr& extent : described->shape) {
      shape.push_back(ValueOf(extent, match));
      BindSymbol(param->shape[shape.size() - 1], shape.back());
    }
    BindStrides(position, shape, match.operands.at(described));
    // The function may have been made from the very buffers that the implementation was.
    const Buffer stand_in = *param.get();
    body_ = ReplaceBuffer(body_, param, stand_in);
    operands_.emplace_back(stand_in, match.operands.at(described));
  }

  [[noreturn]] void RefuseSignature() const {
    step_.Refuse("the description and the implementation have different parameters.");
  }

  void BindSymbol(const Expr& own, const Expr& value) {
    if (own.dtype() != value.dtype()) RefuseSignature();
    if (const Var var = Var::From(own); var.defined() && symbols_.emplace(var, value).second)
      return;
    if (!arith::CanProveEqual(Substitute(own, symbols_), value)) RefuseSignature();
  }

  /// Whether the implementation finds elements by an address, or by a vector longer than a row.
  bool ReliesOnStrides(const Buffer& param) const {
    return std::ranges::any_of(arith::AccessesOf(accesses_, param), [&](const Access& access) {
      if (!access.is_opaque) return false;
      const int lanes = access.indices.empty() ? 1 : access.indices.back().dtype().lanes();
      return lanes == 1 || lanes > AsInt(param->shape.back()).value_or(0);
    });
  }

  /// A packed function takes it to be dense, whatever strides are declared.
  bool IsPassedAsTensor(const Buffer& param) const {
    bool found = false;
    VisitExprs(implementation_->body, [&](const Expr& expr) {
      const Call* tensor = AsCallOf(expr, Intrinsic::kPackedTensor);
      found |= tensor && tensor->args[0].As<Call>()->args[0].As<Load>()->buffer.same_as(param);
    });
    return found;
  }

  /// The attribute `tir.stride.<position>.<axis>` names the variable for a parameter's stride.
  void BindStrides(size_t position, const std::vector<Expr>& shape, const Operand& operand) {
    const Buffer& param = std::get<Buffer>(implementation_->params[position]);
    const std::vector<Expr>& whole = operand.buffer->shape;
    for (int64_t axis = 0, rank = std::ssize(shape); axis < rank; ++axis) {
      const Expr stride = Product({whole.end() - (rank - 1 - axis), whole.end()});
      Expr expected = Product({shape.begin() + axis + 1, shape.end()});
      if (!IsInt(shape[axis], 1) && IsPassedAsTensor(param) &&
          !arith::CanProveEqual(stride, expected)) {
        step_.Refuse("a packed function takes ", param->name, ", but that tile of ",
                     operand.buffer->name, " is not dense. Use cache_read or cache_write.");
      }
      const auto attribute = implementation_->attrs.find(Text("tir.stride.", position, ".", axis));
      if (attribute != implementation_->attrs.end() && attribute->second.index() == 1) {
        expected = strides_.emplace(std::get<std::string>(attribute->second), stride).first->second;
      } else if (IsInt(shape[axis], 1) || !ReliesOnStrides(param)) {
        continue;
      }
      if (arith::CanProveEqual(stride, expected)) continue;
      step_.Refuse("the implementation takes axis ", axis, " of ", param->name,
                   " to have the stride ", expected, ", but in ", operand.buffer->name, " it is ",
                   stride, ". Give it a symbolic stride, or use cache_read or cache_write.");
    }
  }

  /// The variables for strides are bound before all else.
  Stmt WithStrides(const Stmt& stmt) const {
    const auto* bind = stmt.As<Bind>();
    if (!bind) return stmt;
    const auto stride = strides_.find(bind->var->name);
    const Expr value =
        stride != strides_.end() ? CastTo(bind->var.dtype(), stride->second) : bind->value;
    return Bind{{}, bind->var, value, WithStrides(bind->body)};
  }

  const Step& step_;
  const PrimFunc& implementation_;
  const std::vector<Access> accesses_;
  Stmt body_;
  VarMap symbols_;
  std::vector<std::pair<Buffer, Operand>> operands_;
  std::map<std::string, Expr> strides_;
};

bool HasInit(const Stmt& stmt) {
  bool found = false;
  VisitStmts(stmt, [&](const Stmt& part) {
    found |= part.As<Block>() && part.As<Block>()->init.defined();
  });
  return found;
}

/// Takes the init out of the nest at the end of `path`. Returns it, to run before the first term.
Stmt LiftInit(const Step& step, const Path& path, Stmt& subject) {
  std::vector<const For*> loops;
  Stmt inner = subject;
  for (; inner.As<For>(); inner = loops.back()->body) loops.push_back(inner.As<For>());
  const auto* block = inner.As<Block>();
  if (!block || !block->init.defined() || !MatchReduction(*block)) {
    step.Refuse("there is an init that the intrinsic lacks. Use decompose_reduction first.");
  }
  const std::vector<Access> accesses = step.Accesses(path.front());
  const Access& store = *std::ranges::find_if(
      accesses, [&](const Access& access) { return access.block == block && access.is_write; });
  const size_t depth = store.loops.size() - loops.size();
  if (auto reason = WhyLoopsAreMixed(store, depth)) step.Refuse(*reason, ".");

  VarMap starts;
  for (const For* loop : loops) starts[loop->var] = loop->min;
  std::vector<Expr> is_first;
  for (const IterVar& axis : block->iters) {
    if (axis.kind == IterKind::kReduce)
      is_first.push_back(Equal(Substitute(axis.value, starts), 0));
  }
  Builder code;
  code.If(arith::Conjunction(is_first), [&] {
    code.Append(InitNest(step, store, depth, UnusedBlockName(path.front(), block->name + "_init")));
  });
  subject = InLoops(loops, Block{{}, block->name, block->iters, block->predicate, {}, block->body});
  return code.Finish();
}

/// An implementation may take its operands' elements in any order, and is one thread's work.
void RequireSeparateOperands(const Step& step, const Path& path, const IntrinsicMatch& match) {
  const std::vector<const For*> outer = LoopsOn({path.begin(), path.end() - 1});
  for (const Access& write : arith::CollectAccesses(path.back())) {
    if (!write.is_write) continue;
    auto is_written = [&](const auto& entry) { return entry.second.buffer.same_as(write.buffer); };
    if (std::ranges::count_if(match.operands, is_written) > 1) {
      step.Refuse(write, " is written, and is another operand as well.");
    }
    for (const For* loop : outer) {
      const bool shares_terms = IsGpuLoop(loop->kind) && write.block &&
                                arith::Feeds(*loop, *write.block, IterKind::kReduce);
      if (shares_terms || loop->kind == ForKind::kVectorized) step.RequireSerial(*loop);
    }
  }
}

/// Lowering cannot shrink a buffer whose address is taken or that vectors read, so it is done now.
Stmt WithCompactOperands(const Stmt& body, const Stmt& subject, const PrimFunc& implementation) {
  if (std::ranges::none_of(arith::CollectAccesses(implementation->body), &Access::is_opaque)) {
    return body;
  }
  const std::vector<Access> accesses = arith::CollectAccesses(subject);
  return ShrinkAllocations(SinkAllocations(body), [&](const Buffer& buffer) {
    return !arith::AccessesOf(accesses, buffer).empty();
  });
}

}  // namespace

void Tensorize(PrimFunc& func, const BlockOrLoop& target, const BlockRef& name,
               const PrimFunc& description, const PrimFunc& implementation) {
  const Step step = Step::At("tensorize", target);
  const Stmt body =
      WithCompactOperands(func->body, step.FindEither(func->body, target).back(), implementation);
  Path path = step.FindEither(body, target);
  const Block* block = path.back().As<Block>();
  // A block without loops of its own is matched as a whole, with its axes and its init.
  const bool keeps_block = block && !block->body.As<Store>();
  if (keeps_block) path.push_back(block->body);

  Stmt subject = path.back();
  const Stmt init =
      HasInit(subject) && !HasInit(description->body) ? LiftInit(step, path, subject) : Stmt();
  const IntrinsicMatch match =
      MatchDescription(step, description, subject, LoopsOn({path.begin(), path.end() - 1}));
  RequireSeparateOperands(step, path, match);
  Stmt work = Instantiation(step, implementation).Write(description, match);
  if (!keeps_block) work = BlockAround(step, path, work, name);
  func = func.WithBody(Replace(path, MakeSequence({init, work})));
}

}  // namespace tvm::schedule
