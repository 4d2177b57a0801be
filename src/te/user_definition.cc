#include "te/user_definition.h"

#include "ir/script.h"
#include "support/error.h"
#include "te/block_nest.h"
#include "te/name_large_values.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::te {
namespace {

using ir::Quoted;
using tir::Expr;
using tir::Stmt;

Stage Guarded(Stage stage, const Expr& condition = tir::BoolConst(true)) {
  stage.value = NameLargeValues(stage.value);
  return GuardReads(stage, condition);
}

class StepWriter {
 public:
  StepWriter(const std::vector<tir::Param>& params, std::vector<tir::Assert> checks)
      : checks_(std::move(checks)) {
    for (const tir::Param& param : params) {
      if (const auto* buffer = std::get_if<tir::Buffer>(&param)) passed_.insert(*buffer);
    }
  }

  void Add(const UserStep& step) {
    for (const tir::Buffer& output : OutputsOf(step)) {
      if (!passed_.contains(output)) code_.Append(tir::Allocate{{}, output, {}});
    }
    std::visit([&](const auto& kind) { Write(kind); }, step);
  }

  /// The allocations, the checks and then the loops.
  Stmt Finish() {
    for (const tir::Assert& check : checks_) code_.Append(check);
    code_.Append(tir::MakeSequence(nests_));
    return code_.Finish();
  }

 private:
  /// One nest, or two around an accumulator, which is allocated.
  std::vector<Stmt> NestsOf(const Stage& stage) {
    Stmt body = CreatePrimFunc(Definition{{}, {stage}, {stage.output}})->body;
    const auto* accumulator = body.As<tir::Allocate>();
    if (accumulator == nullptr) return {body};
    code_.Append(tir::Allocate{{}, accumulator->buffer, {}});
    return accumulator->body.As<tir::Sequence>()->stmts;
  }

  void Write(const Stage& stage) { nests_.push_back(tir::MakeSequence(NestsOf(Guarded(stage)))); }

  void Write(const Fold& fold) {
    Stage domain = fold.stages.front();
    const Expr has_terms = RunAtLeastOnce(domain);
    const std::vector<Expr> element(domain.axes.begin(), domain.axes.end());
    tir::Builder init;
    tir::Builder step;
    step.If(has_terms, [&] {
      std::vector<Expr> next;
      for (const Stage& stage : fold.stages) {
        const Expr value = tir::RenewBindings(Guarded(stage).value);
        next.push_back(fold.stages.size() == 1 ? value : step.Bind("next", value));
      }
      for (size_t i = 0; i < next.size(); ++i) step.Store(fold.stages[i].output, element, next[i]);
    });
    for (size_t i = 0; i < fold.stages.size(); ++i) {
      const tir::Buffer& output = fold.stages[i].output;
      init.Store(output, element, Guarded({output, domain.axes, fold.initial[i]}).value);
    }
    nests_.push_back(BlockNest(fold.name, domain, init.Finish(), step.Finish()));
  }

  void Write(const Scan& scan) {
    const Expr begin = scan.states.front().init->shape[0];
    const Expr end = scan.states.front().output->shape[0];
    checks_.push_back(
        {{}, begin <= end, "a scan of {} steps cannot start with {} rows", {end, begin}});
    std::vector<Stmt> rows;
    for (const Stage& stage : scan.cell) {
      const Stage guarded = Guarded(stage, stage.axes[0] >= begin);
      CheckOrder(scan, guarded);
      for (const Stmt& nest : NestsOf(guarded)) rows.push_back(nest);
    }
    for (const Scan::State& state : scan.states) {
      nests_.push_back(Copy(state.output->name + "_init", state.init, state.output));
      rows.push_back(Copy(state.output->name, state.update, state.output));
    }
    const tir::Var time(scan.name + "_step");
    for (Stmt& row : rows) {
      const tir::For all_rows = *row.As<tir::For>();
      row = tir::Substitute(all_rows.body, {{all_rows.var, time}});
      for (const Scan::State& state : scan.states)
        row = tir::ReplaceBuffer(row, state.placeholder, state.output);
    }
    nests_.emplace_back(
        tir::For{{}, time, begin, end - begin, tir::ForKind::kSerial, tir::MakeSequence(rows)});
  }

  /// A row may read only what has been computed: earlier states, and its own row of the cell.
  static void CheckOrder(const Scan& scan, const Stage& stage) {
    const tir::Var& time = stage.axes[0];
    arith::Analyzer analyzer;
    BindAxes(stage, analyzer);
    tir::VisitExprs(stage.value, [&](const Expr& expr) {
      const auto* load = expr.As<tir::Load>();
      if (load == nullptr) return;
      for (const Scan::State& state : scan.states) {
        if (!load->buffer.same_as(state.placeholder) || analyzer.CanProve(load->indices[0] < time))
          continue;
        throw InvalidInput("scan: ", Quoted(stage.output->name), " reads ", expr,
                           ", which is not surely one of the rows before ", time);
      }
      for (const Stage& other : scan.cell) {
        if (!load->buffer.same_as(other.output) || analyzer.CanProveEqual(load->indices[0], time))
          continue;
        throw InvalidInput("scan: ", Quoted(stage.output->name), " reads ", expr,
                           ", but only a state can be read at a step other than ", time);
      }
    });
  }

  /// Copies all of `from` to the same indices of `to`.
  static Stmt Copy(const std::string& name, const tir::Buffer& from, const tir::Buffer& to) {
    Stage domain{from};
    for (size_t i = 0; i < from->shape.size(); ++i) domain.axes.emplace_back(Text("i", i));
    const std::vector<Expr> element(domain.axes.begin(), domain.axes.end());
    return BlockNest(name, domain, {}, tir::MakeStore(to, element, from(element)));
  }

  void Write(const Extern& step) {
    ir::IdentitySet<tir::Buffer> inputs = passed_;
    for (const tir::Buffer& output : step.outputs) inputs.erase(output);
    // An input may then be read-only, or be passed twice.
    const Stmt body = tir::RewriteExprs(step.body, [&](const Expr& expr) -> Expr {
      if (tir::AsCallOf(expr, tir::Intrinsic::kPackedTensor) == nullptr) return expr;
      tir::Call tensor = *expr.As<tir::Call>();
      const auto* first = tensor.args[0].As<tir::Call>()->args[0].As<tir::Load>();
      if (inputs.contains(first->buffer)) tensor.args[1] = tir::BoolConst(false);
      return tensor;
    });
    nests_.emplace_back(
        tir::Block{{}, step.name, {}, tir::BoolConst(true), {}, tir::RenewBindings(body)});
  }

  ir::IdentitySet<tir::Buffer> passed_;
  std::vector<tir::Assert> checks_;
  tir::Builder code_;
  std::vector<Stmt> nests_;
};

}  // namespace

std::vector<tir::Buffer> OutputsOf(const UserStep& step) {
  if (const auto* stage = std::get_if<Stage>(&step)) return {stage->output};
  if (const auto* statements = std::get_if<Extern>(&step)) return statements->outputs;
  const auto* scan = std::get_if<Scan>(&step);
  std::vector<tir::Buffer> outputs;
  for (const Stage& stage : scan != nullptr ? scan->cell : std::get<Fold>(step).stages)
    outputs.push_back(stage.output);
  if (scan != nullptr) {
    for (const Scan::State& state : scan->states) outputs.push_back(state.output);
  }
  return outputs;
}

tir::PrimFunc CreatePrimFunc(const UserDefinition& definition) {
  const UserDefinition wide = WidenIndices(definition);
  CheckScopes(wide);
  StepWriter writer(wide.params, wide.checks);
  for (const UserStep& step : wide.steps) writer.Add(step);
  return tir::PrimFuncNode{wide.params, writer.Finish(), {{tir::kNoAlias, int64_t{1}}}};
}

}  // namespace tvm::te
