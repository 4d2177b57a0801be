#include "codegen/backend_test.h"
#include "runtime/services.h"

namespace tvm::codegen {
namespace {

using namespace tir;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
namespace abi = runtime::abi;

/// y[i, 0] = x[i, 1] * scale + shift, where y has (n - 3) / 2 + 1 rows, rounding down.
PrimFunc Affine() {
  Var n = Var::Size("n", 1, 100);
  Var scale("scale", kFloat32);
  Var shift("shift", DataType::Int(8));
  Buffer x("x{}", kFloat32, {n, 2});
  Buffer y("y", kFloat32, {(n - 3) / 2 + 1, 1});
  Builder code;
  code.Serial("i", y->shape[0], [&](const Expr& i) {
    code.Store(y, {i, 0}, x({i, 1}) * scale + CastTo(kFloat32, shift));
  });
  return PrimFuncNode{{y, x, scale, shift}, code.Finish()};
}

/// Valid arguments of `Affine`, for a test to spoil.
struct Trial {
  Trial() {
    values[0].type_index = values[1].type_index = abi::kTensorPointer;
    values[0].pointer = &y;
    values[1].pointer = &x;
    values[2].type_index = abi::kFloat;
    values[2].real = 0.5;
    values[3].type_index = abi::kInt;
    values[3].integer = -3;
  }

  std::vector<float> x_data = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20};
  std::vector<float> y_data = {0, 0};
  int64_t x_shape[2] = {5, 2};
  int64_t y_shape[2] = {2, 1};
  int64_t strides[2] = {1, 5};
  DLTensor x{x_data.data(), {kDLCPU, 0}, 2, kFloat32, x_shape};
  DLTensor y{y_data.data(), {kDLCPU, 0}, 2, kFloat32, y_shape};
  std::vector<abi::Any> values = std::vector<abi::Any>(4);
};

class Arguments : public BackendTest {
 protected:
  /// The error of a trial after `change`.
  std::string Outcome(const std::function<void(Trial&)>& change) {
    Trial trial;
    change(trial);
    std::string error =
        ErrorOf([&] { runtime::CallGenerated(compiled_.Function(0), trial.values); });
    result_ = trial.y_data;
    return error;
  }

  testing::Compiled compiled_{{Affine()}, Target()};
  std::vector<float> result_;
};

TEST_P(Arguments, AreAcceptedInEveryValidForm) {
  EXPECT_EQ(Outcome([](Trial&) {}), "no error");
  EXPECT_THAT(result_, ElementsAre(-2, 0));
  EXPECT_EQ(Outcome([](Trial& trial) { trial.x.byte_offset = 4; }), "no error");
  EXPECT_THAT(result_, ElementsAre(-1, 1));
  EXPECT_EQ(Outcome([](Trial& trial) { trial.values[2] = trial.values[3]; }), "no error");
  EXPECT_THAT(result_, ElementsAre(-9, -21));
  // The stride of an axis of size 1 means nothing.
  EXPECT_EQ(Outcome([](Trial& trial) { trial.y.strides = trial.strides; }), "no error");
  EXPECT_EQ(Outcome([](Trial& trial) {
              trial.x_shape[0] = 2;
              trial.y_shape[0] = 0;
              trial.y.data = nullptr;
            }),
            "no error");

  struct {
    char header[abi::kObjectHeaderBytes];
    DLTensor tensor;
  } object{};
  EXPECT_EQ(Outcome([&](Trial& trial) {
              object.tensor = trial.x;
              trial.values[1].type_index = abi::kTensorObject;
              trial.values[1].pointer = &object;
            }),
            "no error");
  EXPECT_THAT(result_, ElementsAre(-2, 0));
}

TEST_P(Arguments, AreRefusedWithTheirCause) {
  const std::vector<std::pair<std::function<void(Trial&)>, std::string>> faults = {
      {[](Trial& trial) { trial.values.pop_back(); }, "f0 takes 4 arguments, but got 3"},
      {[](Trial& trial) { trial.values[1] = trial.values[3]; },
       "f0: argument 1 (\"x{}\") must be a tensor"},
      {[](Trial& trial) { trial.values[1].pointer = nullptr; }, "must be a tensor"},
      {[](Trial& trial) { trial.values[2] = trial.values[0]; }, "(\"scale\") must be a number"},
      {[](Trial& trial) { trial.values[3] = trial.values[2]; }, "(\"shift\") must be an integer"},
      {[](Trial& trial) { trial.values[3].integer = 128; }, "is 128, but must be from -128 to 127"},
      {[](Trial& trial) { trial.x.dtype = DataType::Int(32); },
       "must have dtype float32, but has int32"},
      {[](Trial& trial) { trial.x.ndim = 1; }, "must have rank 2, but has shape [5]"},
      {[](Trial& trial) { trial.x_shape[1] = 3; }, "must have shape [5, 2], but has [5, 3]"},
      {[](Trial& trial) { trial.x_shape[0] = 4; },
       "(\"y\") must have shape [1, 1], but has [2, 1]"},
      {[](Trial& trial) { trial.x_shape[0] = 0; }, "axis 0 is 0, but must be from 1 to 100"},
      {[](Trial& trial) { trial.x.strides = trial.strides; }, "must be contiguous"},
      {[](Trial& trial) { trial.x.byte_offset = 2; }, "aligned to its element"},
      {[](Trial& trial) { trial.x.data = nullptr; }, "must have data"},
      {[](Trial& trial) { trial.x.device.device_type = kDLCUDA; }, "must be on the CPU"},
  };
  for (const auto& [spoil, message] : faults) {
    EXPECT_THAT(Outcome(spoil), HasSubstr(message));
    EXPECT_THAT(result_, ElementsAre(0, 0));
  }
}

INSTANTIATE_TEST_SUITE_P(, Arguments, Backends());

class Conventions : public BackendTest {};

TEST_P(Conventions, SlotsHoldAddressesAndIntegers) {
  Var n = Var::Size("n");
  Var step("step", DataType::Int(32));
  Buffer y("y", step.dtype(), {n});
  Builder code;
  code.Parallel("i", n, [&](const Expr& i) { code.Store(y, {i}, CastTo(step.dtype(), i) * step); });
  Entry entry{"kernel", PrimFuncNode{{n, y, step}, code.Finish()}, Convention::kSlots};
  auto library = testing::Load(BuildImage({entry}, Target()), Target());

  std::vector<int32_t> result(4, 9);
  int64_t slots[] = {3, reinterpret_cast<int64_t>(result.data()), -5};
  EXPECT_EQ(reinterpret_cast<int (*)(const int64_t*)>(library->Symbol("kernel"))(slots), 0);
  EXPECT_THAT(result, ElementsAre(0, -5, -10, 9));
}

TEST_P(Conventions, ADimensionThatNothingBindsIsRefused) {
  Buffer x("x", kFloat32, {Var::Size("n") * 2});
  EXPECT_THAT(ErrorOf([&] {
                testing::Compiled({PrimFuncNode{{x}, Sequence{}}}, Target());
              }),
              HasSubstr("nothing gives the value of n in the shape of x"));
}

INSTANTIATE_TEST_SUITE_P(, Conventions, Backends());

}  // namespace
}  // namespace tvm::codegen
