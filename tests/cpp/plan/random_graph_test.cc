#include <gtest/gtest.h>

#include <random>

#include "graph/constant.h"
#include "graph/structural.h"
#include "plan/toy_graph.h"
#include "support/text.h"
#include "target/options.h"
#include "testing/gpu_test.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::plan {
namespace {

using graph::Region;
using graph::Value;

/// Writes regions that use views, updates and control flow in every way that shares storage. Their
/// vectors are narrow, of `length`, or wide, of twice that.
class Generator {
 public:
  Generator(int seed, const tir::Expr& length) : random_(seed), length_(length) {}

  /// `region` has its parameters, of which `narrow` are to be used.
  void Fill(Region& region, std::vector<Value> narrow, int result_count, int depth) {
    if (const auto fixed = tir::AsInt(length_)) {
      narrow.insert(narrow.begin(), ConstantVector(Numbers(*fixed, Below(9))));
    }
    Value wide = Mix(region, Pick(narrow), Pick(narrow), length_ * 2);
    for (int steps = 2 + Below(depth == 0 ? 12 : 5); steps > 0; --steps) {
      const Value a = Pick(narrow);
      switch (Below(depth < 2 ? 10 : 8)) {
        case 0:
          wide = Below(2) == 0 ? Bump(region, wide, a) : Mix(region, wide, a, length_ * 2);
          break;
        case 1:
          narrow.push_back(View(region, wide, length_ * Below(2), length_));
          break;
        case 2:
          narrow.push_back(View(region, a, 0, length_));
          break;
        case 3:
        case 4:
        case 5:
          narrow.push_back(Bump(region, a, Pick(narrow)));
          break;
        case 6:
          narrow.push_back(Mix(region, a, Pick(narrow), length_));
          break;
        case 7:
          AddDataDependentSize(region, narrow);
          break;
        case 8:
          AddIf(region, narrow, depth);
          break;
        default:
          AddLoop(region, narrow, depth);
      }
    }
    for (int i = 0; i < result_count; ++i) region.results.push_back(Pick(narrow));
  }

 private:
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }

  /// Favours recent values, so that many die young.
  Value Pick(const std::vector<Value>& values) {
    return values[std::max(Below(values.size()), Below(values.size()))];
  }

  void AddDataDependentSize(Region& region, std::vector<Value>& narrow) {
    const tir::Var size = tir::Var::Size("size");
    region.nodes.push_back({&graph::kBindSymbols,
                            {{"symbols", graph::Exprs{size}}},
                            {ConstantVector({Below(40)})},
                            {}});
    const Value sized = Mix(region, Pick(narrow), Pick(narrow), size);
    narrow.push_back(Mix(region, Pick(narrow), sized, length_));
  }

  void AddIf(Region& region, std::vector<Value>& narrow, int depth) {
    graph::Node node{&graph::kIf,
                     {},
                     {IsOdd(region, Pick(narrow)), Pick(narrow), Pick(narrow)},
                     {Vector(length_), Vector(length_)}};
    for (int i = 0; i < 2; ++i) {
      Region& branch = node.regions.emplace_back();
      branch.params = {Vector(length_), Vector(length_)};
      Fill(branch, branch.params, 2, depth + 1);
    }
    narrow.insert(narrow.end(), node.outputs.begin(), node.outputs.end());
    region.nodes.push_back(std::move(node));
  }

  void AddLoop(Region& region, std::vector<Value>& narrow, int depth) {
    const Value trip = graph::ValueNode{"trip", {tir::kIndexType, {}}};
    const Value proceed = graph::ValueNode{"proceed", {DataType::Bool(), {}}};
    Region body{{trip, proceed, Vector(length_), Vector(length_), Vector(length_)}, {}, {}};
    std::vector<Value> usable{Mix(body, body.params[4], trip, length_)};
    usable.insert(usable.end(), body.params.begin() + 2, body.params.end());
    Fill(body, usable, 3, depth + 1);
    body.results.insert(body.results.begin(),
                        Below(2) == 0 ? proceed : IsOdd(body, body.results[0]));

    const Value stack =
        graph::ValueNode{"stack", {tir::kIndexType, {tir::Var::Size("trips"), length_}}};
    const std::vector<Value> outputs{Vector(length_), Vector(length_), stack};
    region.nodes.push_back({&graph::kLoop,
                            {{"carried", int64_t{2}}},
                            {graph::ScalarConstant(tir::kIndexType, Below(5)),
                             graph::ScalarConstant(DataType::Bool(), Below(8) != 0 ? 1 : 0),
                             Pick(narrow), Pick(narrow), Pick(narrow)},
                            outputs,
                            {body}});
    narrow.push_back(outputs[0]);
    narrow.push_back(Mix(region, outputs[1], stack, length_));
  }

  std::mt19937 random_;
  tir::Expr length_;
};

/// Runs each of many graphs at each length in turn, on one executor.
void ExpectPlansMatchValueSemantics(int graph_count, const tir::Expr& length, int state_count,
                                    const std::vector<int64_t>& lengths,
                                    const target::Target& target = target::Host(),
                                    int64_t buffer_bytes = Plan::kUnlimited) {
  Plan plan;
  plan.buffer_bytes = buffer_bytes;
  std::vector<graph::Function> functions;
  for (int seed = 0; seed < graph_count; ++seed) {
    graph::Function function{{{Vector(length), Vector(length)}, {}, {}}, {"a", "b"}, {"x", "y"}};
    for (int i = 0; i < state_count; ++i) {
      function.body.params.push_back(Vector(length));
      function.states.push_back({ConstantVector(Numbers(lengths[0], 1))});
    }
    Generator(seed, length).Fill(function.body, function.body.params, 2 + state_count, 0);
    AddFunction(plan, Text("graph", seed), function);
    functions.push_back(std::move(function));
  }

  const runtime::Module executor = Load(plan, target);
  std::mt19937 random(0);
  for (int seed = 0; seed < graph_count; ++seed) {
    std::vector<Numbers> states(state_count, Numbers(lengths[0], 1));
    for (const int64_t size : lengths) {
      std::vector<Numbers> inputs(2, Numbers(size));
      for (Numbers& input : inputs) {
        for (int64_t& number : input) number = static_cast<int64_t>(random() % 1000);
      }
      std::vector<Numbers> arguments = inputs;
      arguments.insert(arguments.end(), states.begin(), states.end());
      tir::VarMap symbols;
      if (!tir::AsInt(length)) symbols[tir::Var::From(length)] = size;
      const std::vector<Numbers> results = Interpret(functions[seed].body, arguments, symbols);
      states.assign(results.begin() + 2, results.end());

      const std::vector<Numbers> expected{results[0], results[1], inputs[0], inputs[1]};
      ASSERT_EQ(Call(executor, Text("graph", seed), inputs), expected) << "seed " << seed;
    }
  }
}

TEST(RandomGraphs, OfFixedSizeWithState) { ExpectPlansMatchValueSemantics(150, 5, 2, {5, 5, 5}); }

TEST(RandomGraphs, OfSymbolicSize) {
  ExpectPlansMatchValueSemantics(30, tir::Var::Size("n", 1), 0, {3, 3, 101, 1});
}

/// Two vectors of the tests' sizes fill it.
constexpr int64_t kSmallBufferBytes = 128;

TEST(RandomGraphs, InSmallBuffers) {
  ExpectPlansMatchValueSemantics(50, 5, 2, {5, 5}, target::Host(), kSmallBufferBytes);
}

using RandomGraphsOnGpu = tvm::testing::GpuTest;

TEST_P(RandomGraphsOnGpu, OfFixedSizeWithStateInSmallBuffers) {
  ExpectPlansMatchValueSemantics(30, 5, 2, {5, 5, 5, 5}, target::Parse(GetParam().name),
                                 kSmallBufferBytes);
}

TEST_P(RandomGraphsOnGpu, OfSymbolicSize) {
  const target::Target target = target::Parse(GetParam().name);
  ExpectPlansMatchValueSemantics(8, tir::Var::Size("n", 1), 0, {3, 3, 3, 21, 1}, target,
                                 target.gpu->limits.buffer_bytes);
}

INSTANTIATE_TEST_SUITE_P(, RandomGraphsOnGpu, tvm::testing::EveryGpuKind(),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace tvm::plan
