#include "optimize/mixed_precision.h"

#include "optimize/rewrite_fixture.h"

namespace tvm::optimize {
namespace {

class MixedPrecision : public RewriteTest {
 protected:
  /// Each operator of the converted graph, with the bits of its result.
  std::string Converted(std::vector<Value> results) const {
    const graph::Function function =
        ToMixedPrecision(Simplified(std::move(results)), DataType::Float(16));
    graph::Verify(function);
    std::vector<std::string> nodes;
    for (const graph::Node& node : function.body.nodes) {
      nodes.push_back(Text(node.op->name, node.outputs[0].dtype().bits()));
    }
    return Join(nodes, " ");
  }
};

TEST_F(MixedPrecision, RoundsOnlyWhatAProductReads) {
  Value hidden = Emit("relu", {Add(Matmul(Input({4, 8}), Weight({8, 8})), Weight({8}))});
  EXPECT_EQ(Converted({Emit("exp", {Matmul(hidden, Weight({8, 2}))})}),
            "cast16 wide_matmul32 add32 relu32 cast16 wide_matmul32 exp32");
}

TEST_F(MixedPrecision, RoundsBeforeElementsAreMoved) {
  Value moved = Transpose(Emit("relu", {Input({8, 4})}), {1, 0});
  EXPECT_EQ(Converted({Matmul(moved, Weight({8, 2}))}), "relu32 cast16 transpose16 wide_matmul32");
}

TEST_F(MixedPrecision, StoresAResidualOnce) {
  Value x = Emit("relu", {Input({4, 8})});
  EXPECT_EQ(Converted({Add(Matmul(x, Weight({8, 8})), x)}),
            "relu32 cast16 cast32 wide_matmul32 add32");
}

TEST_F(MixedPrecision, LeavesAnOutputUnrounded) {
  Value x = Emit("relu", {Input({4, 8})});
  const graph::Function function =
      ToMixedPrecision(Simplified({x, Matmul(x, Weight({8, 8}))}), DataType::Float(16));
  EXPECT_TRUE(function.body.results[0].same_as(function.body.nodes[0].outputs[0]));
}

TEST_F(MixedPrecision, LeavesAnOuterProductAlone) {
  EXPECT_EQ(Converted({Matmul(Input({64, 1}), Weight({1, 32}))}), "matmul32");
}

TEST_F(MixedPrecision, LeavesOtherTypesAlone) {
  const DataType dtype = DataType::Float(64);
  EXPECT_EQ(Converted({Matmul(Input({4, 8}, dtype), Input({8, 8}, dtype))}), "matmul64");
}

TEST_F(MixedPrecision, LeavesAnAttentionMaskAlone) {
  Value x = Input({2, 4, 8});
  Value mask = Multiply(Input({4, 4}), Number(-3e38));
  EXPECT_EQ(Converted({Emit("attention", {x, x, x, mask}, {{"scale", 1.0}})}),
            "multiply32 cast16 attention16 cast32");
}

}  // namespace
}  // namespace tvm::optimize
