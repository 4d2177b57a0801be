#include <tvm/runtime/registry.h>

#include <map>

#include "runtime/fixtures.h"
#include "runtime/time_evaluator.h"

namespace tvm::runtime {
namespace {

const PackedFunc kIdentity([](TVMArgs arguments, TVMRetValue* result) { *result = arguments[0]; });

TEST(PackedFunc, ValuesComeBackAsTheyWent) {
  const int integer = kIdentity(-7);
  const double real = kIdentity(2.5F);
  const bool flag = kIdentity(true);
  const std::string text = kIdentity("text");
  const DataType dtype = kIdentity(DataType::BFloat(16));
  const Device device = kIdentity(Device{kDLCUDA, 2});
  const Array items = kIdentity(Array{1, "two"});
  const PackedFunc function = kIdentity(kIdentity);
  const NDArray original = Floats({1});
  const NDArray tensor = kIdentity(original);
  EXPECT_EQ(integer, -7);
  EXPECT_EQ(real, 2.5);
  EXPECT_TRUE(flag);
  EXPECT_EQ(text, "text");
  EXPECT_EQ(dtype, DataType::BFloat(16));
  EXPECT_EQ(device.device_id, 2);
  EXPECT_EQ(items.at(1).As<std::string>(), "two");
  EXPECT_EQ(function(3).As<int64_t>(), 3);
  EXPECT_TRUE(tensor.same_as(original));
}

TEST(PackedFunc, TypedFunctionsCheckTheirArguments) {
  const PackedFunc scale = PackedFunc::FromTyped([](int a, double b) { return a * b; }, "scale");
  EXPECT_EQ(scale(3, 2).As<double>(), 6);
  EXPECT_THAT([&] { scale(1); }, FailsWith("scale takes 2 arguments, but got 1"));
  EXPECT_THAT([&] { scale(1, "x"); },
              FailsWith("scale, argument 1: expected a float, but got a string"));
  EXPECT_THAT([&] { scale(1.5, 1); }, FailsWith("expected an integer"));
  EXPECT_THAT([&] { scale(int64_t{1} << 40, 1); }, FailsWith("does not fit"));
  EXPECT_THAT([] { kIdentity(); }, FailsWith("argument 0 is missing"));
  EXPECT_THAT([] { PackedFunc()(); }, FailsWith("null"));
}

TEST(Registry, NamesAreTakenOnlyOnceUnlessOverridden) {
  Registry::Register("test.answer").set_body_typed([] { return 1; });
  const PackedFunc* first = Registry::Get("test.answer");
  EXPECT_THAT([] { Registry::Register("test.answer").set_body(kIdentity); },
              FailsWith("already registered"));
  Registry::Register("test.answer", true).set_body_typed([] { return 2; });
  EXPECT_EQ((*Registry::Get("test.answer"))().As<int64_t>(), 2);
  EXPECT_THAT(Registry::ListNames(), ::testing::Contains("test.answer"));

  EXPECT_TRUE(Registry::Remove("test.answer"));
  EXPECT_EQ(Registry::Get("test.answer"), nullptr);
  EXPECT_EQ((*first)().As<int64_t>(), 1);
}

TEST(Registry, LibInfoNeedsOnlyTheRuntime) {
  const Array rows = (*Registry::Get("support.GetLibInfo"))();
  std::map<std::string, std::string> table;
  for (const Value& row : rows) {
    table[row.As<Array>()[0].As<std::string>()] = row.As<Array>()[1].As<std::string>();
  }
  EXPECT_EQ(table["USE_GRAPH_EXECUTOR"], "ON");
  EXPECT_EQ(table["USE_METAL"], "OFF");
  EXPECT_NE(table["GIT_COMMIT_HASH"], "");
}

TEST(TimeFunction, MakesTheCallsThatItIsAskedFor) {
  int calls = 0;
  int preparations = 0;
  const PackedFunc count = PackedFunc::FromTyped([&](int step) { calls += step; }, "count");
  TimingOptions options{.number = 4, .repeat = 3};
  options.preprocess = PackedFunc::FromTyped([&](int step) { preparations += step; }, "prepare");
  EXPECT_EQ(TimeFunction(count, Array{1}, {kDLCPU, 0}, options).size(), 3U);
  EXPECT_EQ(calls, 1 + 4 * 3);
  EXPECT_EQ(preparations, 1 + 3);
  EXPECT_THAT(
      [&] {
        TimeFunction(count, Array{1}, {kDLCPU, 0}, {.number = 0});
      },
      FailsWith("number is 0"));
}

}  // namespace
}  // namespace tvm::runtime
