#include <gmock/gmock.h>

#include "optimize/rewrite_fixture.h"

namespace tvm::optimize {
namespace {

using testing::HasSubstr;
using testing::Not;

class Gelu : public RewriteTest {
 protected:
  Value ErfGate(const Value& of, double divisor = 1.4142135381698608, double one = 1) {
    return Add(Emit("erf", {Divide(of, Number(divisor))}), Number(one));
  }

  Value TanhGate(double cubic = 0.044715, double exponent = 3) {
    Value inner = Add(x, Multiply(Emit("power", {x, Number(exponent)}), Number(cubic)));
    return Add(Emit("tanh", {Multiply(inner, Number(0.7978845834732056))}), Number(1));
  }

  Value Gated(const Value& gate, double half = 0.5) {
    return Multiply(Multiply(x, gate), Number(half));
  }

  void ExpectGelu(const Value& y, int64_t approximate) {
    graph::Function function = Simplified({y});
    ASSERT_EQ(Operators(function.body), "gelu");
    EXPECT_EQ(function.body.nodes[0].attributes.Get<int64_t>("approximate"), approximate);
  }

  void ExpectNoGelu(const std::vector<Value>& results) {
    EXPECT_THAT(SimplifiedOperators(results), Not(HasSubstr("gelu")));
  }

  Value x = Input({tir::Var::Size("n"), 8});
};

TEST_F(Gelu, WithErfInEveryGrouping) {
  ExpectGelu(Gated(ErfGate(x)), false);
  ExpectGelu(Multiply(x, Multiply(Number(0.5), ErfGate(x))), false);
  ExpectGelu(Multiply(Divide(x, Number(2)), ErfGate(x)), false);
  ExpectGelu(Gated(Add(Number(1), Emit("erf", {Multiply(Number(0.70710678), x)}))), false);
}

TEST_F(Gelu, WithTanh) {
  ExpectGelu(Multiply(Multiply(x, Number(0.5)), TanhGate()), true);
  Value factored = Add(Number(1), Multiply(Multiply(Number(0.044715), x), x));
  Value tanh = Emit("tanh", {Multiply(Multiply(x, Number(0.7978845608)), factored)});
  ExpectGelu(Gated(Add(Number(1), tanh)), true);
}

TEST_F(Gelu, OfAProduct) {
  x = Multiply(x, Number(3));
  EXPECT_EQ(SimplifiedOperators({Gated(ErfGate(x))}), "multiply gelu");
}

TEST_F(Gelu, KeepsTheSourcesOfItsParts) {
  builder.SetSources({"gate"});
  Value gate = ErfGate(x);
  builder.SetSources({"product"});
  EXPECT_THAT(Simplified({Gated(gate)}).body.nodes.at(0).sources,
              testing::UnorderedElementsAre("gate", "product"));
}

TEST_F(Gelu, NotWithAnotherConstant) {
  ExpectNoGelu({Gated(ErfGate(x, 1.4142))});
  ExpectNoGelu({Gated(ErfGate(x, 1.4142135381698608, 2))});
  ExpectNoGelu({Gated(ErfGate(x), 0.25)});
  ExpectNoGelu({Gated(TanhGate(0.0447))});
  ExpectNoGelu({Gated(TanhGate(0.044715, 2))});
}

TEST_F(Gelu, NotWhenTheGateReadsAnotherTensor) { ExpectNoGelu({Gated(ErfGate(Input(x.shape())))}); }

TEST_F(Gelu, NotWhenAConstantAddsAxes) {
  ExpectNoGelu({Multiply(Multiply(x, ErfGate(x)), Reshape(Number(0.5), {1, 1, 1}))});
}

TEST_F(Gelu, NotWhenAnIntermediateHasAnotherUser) {
  Value gate = ErfGate(x);
  ExpectNoGelu({Gated(gate), gate});
}

}  // namespace
}  // namespace tvm::optimize
