#include <pthread.h>
#include <tvm/runtime/c_runtime_api.h>
#include <tvm/runtime/registry.h>

#include <thread>

#include "runtime/fixtures.h"

namespace tvm::runtime {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

static_assert(sizeof(TVMValue) == 8 && sizeof(tvm_index_t) == 8);
static_assert(offsetof(TVMByteArray, size) == sizeof(char*));

/// The message of a call that fails.
std::string Failure(int status) { return status == -1 ? TVMGetLastError() : "no failure"; }

struct Coded {
  int code = kTVMNullptr;
  TVMValue value{};
};

Coded Handle(int code, void* handle) { return {code, {.v_handle = handle}}; }
Coded Integer(int64_t value) { return {kTVMArgInt, {.v_int64 = value}}; }

int TryCall(TVMFunctionHandle function, const std::vector<Coded>& arguments, Coded* result) {
  std::vector<TVMValue> values;
  std::vector<int> codes;
  for (const Coded& argument : arguments) {
    values.push_back(argument.value);
    codes.push_back(argument.code);
  }
  return TVMFuncCall(function, values.data(), codes.data(), static_cast<int>(codes.size()),
                     &result->value, &result->code);
}

Coded Call(TVMFunctionHandle function, const std::vector<Coded>& arguments) {
  Coded result;
  EXPECT_EQ(TryCall(function, arguments, &result), 0) << TVMGetLastError();
  return result;
}

std::string CallFailure(TVMFunctionHandle function, const std::vector<Coded>& arguments) {
  Coded result;
  return Failure(TryCall(function, arguments, &result));
}

TVMFunctionHandle Global(const char* name) {
  TVMFunctionHandle function = nullptr;
  EXPECT_EQ(TVMFuncGetGlobal(name, &function), 0);
  return function;
}

TVMFunctionHandle FromCpp(PackedFunc::Body body) {
  Registry::Register("test.c_api.cpp", true).set_body(std::move(body));
  return Global("test.c_api.cpp");
}

int Echo(TVMValue* values, int* codes, int /*count*/, TVMRetValueHandle result, void* /*data*/) {
  return TVMCFuncSetReturn(result, values, codes, 1);
}

class CApiTest : public ::testing::Test {
 protected:
  ~CApiTest() override {
    for (void* handle : handles_) EXPECT_EQ(TVMObjectFree(handle), 0) << TVMGetLastError();
  }

  TVMFunctionHandle FromC(TVMPackedCFunc body, void* data = nullptr) {
    EXPECT_EQ(TVMFuncCreateFromCFunc(body, data, nullptr, &handles_.emplace_back()), 0);
    return handles_.back();
  }

  TVMArrayHandle NewArray(ShapeTuple shape, DLDataType dtype = DataType::Float(32)) {
    TVMArrayHandle array = nullptr;
    EXPECT_EQ(TVMArrayAlloc(shape.data(), static_cast<int>(shape.size()), dtype.code, dtype.bits,
                            dtype.lanes, kDLCPU, 0, &array),
              0);
    handles_.push_back(array);
    return array;
  }

  std::vector<void*> handles_;
};

TEST_F(CApiTest, PlainValuesPassThroughACallbackUnderApacheTvmsCodes) {
  TVMFunctionHandle echo = FromC(Echo);
  const Coded plain[] = {
      {0, {.v_int64 = -(int64_t{1} << 40)}}, {2, {.v_float64 = 0.1}}, {3, {.v_handle = &echo}}, {4},
      {6, {.v_device = {kDLCUDA, 3}}},       {15, {.v_int64 = 1}}};
  for (const Coded& given : plain) {
    const Coded result = Call(echo, {given});
    EXPECT_EQ(result.code, given.code);
    EXPECT_EQ(result.value.v_int64, given.value.v_int64);
  }
  const Coded name = Call(echo, {{5, {.v_type = DataType::Int(8, 4)}}});
  EXPECT_EQ(name.code, 11);
  EXPECT_STREQ(name.value.v_str, "int8x4");
  EXPECT_STREQ(Call(echo, {name}).value.v_str, "int8x4");

  TVMByteArray bytes{"a\0b", 3};
  const Coded result = Call(echo, {Handle(12, &bytes)});
  ASSERT_EQ(result.code, 12);
  auto* returned = static_cast<TVMByteArray*>(result.value.v_handle);
  EXPECT_EQ(std::string_view(returned->data, returned->size), std::string_view("a\0b", 3));
  EXPECT_EQ(TVMByteArrayFree(returned), 0);
  EXPECT_THAT(Failure(TVMByteArrayFree(&bytes)), HasSubstr("not what TVMFuncCall gave"));
}

TEST_F(CApiTest, ALentTensorStaysLentAndAnArrayGainsAReference) {
  TVMFunctionHandle echo = FromC(Echo);
  TVMArrayHandle array = NewArray({2});
  DLTensor own = *array;
  int64_t stride = 1;
  own.strides = &stride;
  for (const Coded& given : {Handle(7, &own), Handle(7, array), Handle(13, array)}) {
    const Coded result = Call(echo, {given});
    EXPECT_EQ(result.code, given.code);
    EXPECT_EQ(result.value.v_handle, given.value.v_handle);
  }
  EXPECT_EQ(TVMArrayFree(array), 0);
  Coded given = Handle(13, array);
  EXPECT_EQ(TVMFuncCall(echo, &given.value, &given.code, 1, nullptr, nullptr), 0);
  EXPECT_EQ(TVMArrayFree(array), 0);
  EXPECT_THAT(Failure(TVMArrayFree(array)), HasSubstr("has been freed"));
  handles_.pop_back();
}

TEST_F(CApiTest, ACallbackCanKeepAnArgumentButNotItsResult) {
  struct Kept {
    TVMValue tensor;
    TVMRetValueHandle result;
  } kept{};
  const auto keep = [](TVMValue* values, int* codes, int, TVMRetValueHandle result, void* data) {
    const int status = TVMCbArgToReturn(values, codes);
    *static_cast<Kept*>(data) = {values[0], result};
    return status;
  };
  ASSERT_EQ(TVMFuncRegisterGlobal("test.c_api.keep", FromC(keep, &kept), 1), 0);
  const PackedFunc& function = *Registry::Get("test.c_api.keep");
  function(Floats({1, 2}));
  auto* array = static_cast<TVMArrayHandle>(kept.tensor.v_handle);
  EXPECT_EQ(static_cast<float*>(array->data)[1], 2);
  EXPECT_EQ(TVMArrayFree(array), 0);
  Coded late = Integer(1);
  EXPECT_THAT(Failure(TVMCFuncSetReturn(kept.result, &late.value, &late.code, 1)),
              HasSubstr("running callback"));
  EXPECT_THAT([&] { function("text"); }, FailsWith("cannot keep a string"));
}

TEST_F(CApiTest, TheFinalizerRunsWithTheLastReferenceAndMayUseTheApi) {
  TVMArrayHandle array = NewArray({1});
  handles_.clear();
  TVMFunctionHandle function = nullptr;
  const auto finalize = [](void* data) { EXPECT_EQ(TVMObjectFree(data), 0); };
  ASSERT_EQ(TVMFuncCreateFromCFunc(Echo, array, finalize, &function), 0);
  const Coded holder = Call(Global("runtime.Array"), {Handle(10, function)});
  EXPECT_EQ(TVMFuncFree(function), 0);
  unsigned type = 0;
  EXPECT_EQ(TVMObjectGetTypeIndex(array, &type), 0);
  EXPECT_EQ(TVMObjectFree(holder.value.v_handle), 0);
  EXPECT_THAT(Failure(TVMObjectGetTypeIndex(array, &type)), HasSubstr("has been freed"));
}

TEST_F(CApiTest, EveryFailureBecomesACodeAndAMessageOfItsThread) {
  EXPECT_EQ(CallFailure(FromCpp([](TVMArgs, Value*) { throw std::range_error("far"); }), {}),
            "far");
  EXPECT_THAT(CallFailure(FromCpp([](TVMArgs, Value*) { throw 1; }), {}), HasSubstr("threw"));
  const auto silent = [](TVMValue*, int*, int, TVMRetValueHandle, void*) { return 7; };
  EXPECT_THAT(CallFailure(FromC(silent), {}), HasSubstr("returned 7"));
  const auto refuse = [](TVMValue*, int*, int, TVMRetValueHandle, void*) {
    TVMAPISetLastError("refused");
    return -1;
  };
  EXPECT_EQ(CallFailure(FromC(refuse), {}), "refused");
  std::thread([] {
    EXPECT_STREQ(TVMGetLastError(), "");
    TVMAPISetLastError(std::string(10000, 'x').c_str());
  }).join();
  TVMAPISetLastError(TVMGetLastError());
  EXPECT_STREQ(TVMGetLastError(), "refused");
}

TEST_F(CApiTest, AThreadMayExitInsideACallback) {
  const auto leave = [](TVMValue*, int*, int, TVMRetValueHandle, void* data) -> int {
    pthread_exit(data);
  };
  const auto call = [](void* function) -> void* {
    TVMFuncCall(function, nullptr, nullptr, 0, nullptr, nullptr);
    return nullptr;
  };
  pthread_t thread{};
  void* exit_value = nullptr;
  ASSERT_EQ(pthread_create(&thread, nullptr, call, FromC(leave, &thread)), 0);
  pthread_join(thread, &exit_value);
  EXPECT_EQ(exit_value, &thread);
}

TEST_F(CApiTest, WrongHandlesAndNullsAreNamed) {
  TVMFunctionHandle echo = FromC(Echo);
  TVMArrayHandle array = NewArray({2});
  DLTensor own = *array;
  void* out = nullptr;
  EXPECT_EQ(CallFailure(nullptr, {}), "TVMFuncCall: func is null.");
  EXPECT_EQ(CallFailure(array, {}), "TVMFuncCall: func is a tensor, but must be a function.");
  EXPECT_THAT(Failure(TVMModGetFunction(echo, "f", 0, &out)), HasSubstr("must be a module"));
  EXPECT_THAT(Failure(TVMModFree(echo)), HasSubstr("must be a module"));
  EXPECT_THAT(Failure(TVMArrayFree(&own)), HasSubstr("did not make it"));
  EXPECT_THAT(CallFailure(echo, {Integer(0), Handle(9, echo)}), HasSubstr("argument 1: it is a f"));
  EXPECT_THAT(CallFailure(echo, {Handle(7, echo)}), HasSubstr("must be a tensor"));
  EXPECT_THAT(CallFailure(echo, {Handle(16, echo)}), HasSubstr("type code 16"));
  for (int code = kTVMDLTensorHandle; code <= kTVMObjectRValueRefArg; ++code) {
    EXPECT_THAT(CallFailure(echo, {Handle(code, nullptr)}), HasSubstr("is null"));
  }
  own.shape = nullptr;
  EXPECT_THAT(CallFailure(echo, {Handle(7, &own)}), HasSubstr("null shape"));
  EXPECT_THAT(Failure(TVMFuncCall(echo, nullptr, nullptr, 1, nullptr, nullptr)),
              HasSubstr("arg_values is null"));
  EXPECT_THAT(Failure(TVMModLoadFromFile(nullptr, "", &out)), HasSubstr("file_name is null"));
  EXPECT_THAT(Failure(TVMModLoadFromFile("absent.so", "", &out)), HasSubstr("absent.so"));
  EXPECT_THAT(Failure(TVMModImport(echo, echo)), HasSubstr("does not offer"));
  EXPECT_THAT(Failure(TVMArrayCopyToBytes(array, nullptr, 8)), HasSubstr("data is null"));
  EXPECT_EQ(TVMModFree(nullptr) | TVMFuncFree(nullptr) | TVMArrayFree(nullptr), 0);
}

TEST_F(CApiTest, GlobalsNeedNoFreeAndSurviveOne) {
  const char* name = "test.c_api.echo";
  ASSERT_EQ(TVMFuncRegisterGlobal(name, FromC(Echo), 0), 0);
  EXPECT_THAT(Failure(TVMFuncRegisterGlobal(name, FromC(Echo), 0)), HasSubstr("already"));
  TVMFunctionHandle function = Global(name);
  EXPECT_EQ(TVMFuncFree(function), 0);
  EXPECT_EQ(Call(function, {Integer(5)}).value.v_int64, 5);
  EXPECT_EQ(Global(name), function);
  int count = 0;
  const char** names = nullptr;
  ASSERT_EQ(TVMFuncListGlobalNames(&count, &names), 0);
  EXPECT_THAT(std::vector<std::string>(names, names + count), Contains(name));
  EXPECT_EQ(TVMFuncRemoveGlobal(name), 0);
  EXPECT_EQ(Global(name), nullptr);
}

TEST_F(CApiTest, SequencesAreObjects) {
  const Coded pair = Call(Global("runtime.Array"), {Integer(4), Integer(9)});
  ASSERT_EQ(pair.code, 8);
  handles_.push_back(pair.value.v_handle);
  EXPECT_EQ(Call(Global("runtime.ArraySize"), {pair}).value.v_int64, 2);
  EXPECT_EQ(Call(Global("runtime.ArrayGetItem"), {pair, Integer(1)}).value.v_int64, 9);
  EXPECT_THAT(CallFailure(Global("runtime.ArrayGetItem"), {pair, Integer(2)}), HasSubstr("item 2"));

  unsigned index = 0;
  unsigned named = 0;
  char* key = nullptr;
  int is_derived = 0;
  ASSERT_EQ(TVMObjectGetTypeIndex(pair.value.v_handle, &index), 0);
  ASSERT_EQ(TVMObjectTypeIndex2Key(index, &key), 0);
  EXPECT_STREQ(key, "Array");
  EXPECT_TRUE(TVMObjectTypeKey2Index(key, &named) == 0 && named == index);
  std::free(key);
  EXPECT_TRUE(TVMObjectDerivedFrom(index, 0, &is_derived) == 0 && is_derived == 1);
  EXPECT_TRUE(TVMObjectDerivedFrom(0, index, &is_derived) == 0 && is_derived == 0);
  EXPECT_THAT(Failure(TVMObjectTypeKey2Index("Map", &named)), HasSubstr("\"Map\""));
}

TEST_F(CApiTest, CopiesGoInRowMajorOrderBetweenAnyShapesOfOneSize) {
  float elements[] = {-1, 0, 1, 2, 3, 4, 5};
  int64_t shape[] = {3, 2};
  int64_t strides[] = {1, 3};
  DLTensor transposed{elements, {kDLCPU, 0}, 2, DataType::Float(32), shape, strides, sizeof(float)};
  TVMArrayHandle flat = NewArray({6});
  std::vector<float> read(6);
  ASSERT_EQ(TVMArrayCopyFromTo(&transposed, flat, nullptr), 0);
  ASSERT_EQ(TVMArrayCopyToBytes(flat, read.data(), 24), 0);
  EXPECT_THAT(read, ElementsAre(0, 3, 1, 4, 2, 5));
  read = {6, 7, 8, 9, 10, 11};
  ASSERT_EQ(TVMArrayCopyFromBytes(flat, read.data(), 24), 0);
  ASSERT_EQ(TVMDeviceCopyDataFromTo(flat, &transposed, nullptr), 0);
  EXPECT_THAT(elements, ElementsAre(-1, 6, 8, 10, 7, 9, 11));
  EXPECT_THAT(Failure(TVMArrayCopyFromTo(flat, NewArray({5}), nullptr)), HasSubstr("20 bytes"));
  EXPECT_THAT(Failure(TVMArrayCopyToBytes(flat, read.data(), 20)), HasSubstr("24 bytes"));
}

TEST_F(CApiTest, AnArraysDataMayBePointedElsewhere) {
  TVMArrayHandle array = NewArray({2});
  float elements[] = {5, 6};
  array->data = elements;
  std::vector<float> seen;
  Call(FromCpp([&](TVMArgs arguments, Value*) { seen = ValuesOf(arguments[0]); }),
       {Handle(13, array)});
  EXPECT_THAT(seen, ElementsAre(5, 6));
}

TEST_F(CApiTest, BoolHasTwoSpellings) {
  TVMFunctionHandle copy = FromCpp([](TVMArgs arguments, Value* result) {
    EXPECT_EQ(arguments[0].As<NDArray>().DataType(), DataType::Bool());
    *result = arguments[0].As<NDArray>().CopyTo(Device{kDLCPU, 0});
  });
  for (const DataType dtype : {DataType::UInt(1), DataType::Bool()}) {
    TVMArrayHandle array = NewArray({3}, dtype);
    EXPECT_EQ(DataType(array->dtype), dtype);
    handles_.push_back(Call(copy, {Handle(13, array)}).value.v_handle);
    EXPECT_EQ(DataType(static_cast<DLTensor*>(handles_.back())->dtype), DataType::UInt(1));
  }
}

TEST_F(CApiTest, AllocationRefusesWhatCannotBe) {
  const auto allocate = [](int64_t size, int ndim, int bits, int device) {
    TVMArrayHandle array = nullptr;
    return Failure(TVMArrayAlloc(&size, ndim, kDLFloat, bits, 1, device, 0, &array));
  };
  EXPECT_THAT(allocate(-1, 1, 32, kDLCPU), HasSubstr("negative"));
  EXPECT_THAT(allocate(1, -1, 32, kDLCPU), HasSubstr("-1 axes"));
  EXPECT_THAT(allocate(INT64_MAX, 1, 32, kDLCPU), HasSubstr("too large"));
  EXPECT_THAT(allocate(1, 1, 288, kDLCPU), HasSubstr("288 bits"));
  EXPECT_THAT(allocate(1, 1, 32, kOpenGL), HasSubstr("number 34"));
  EXPECT_THAT(allocate(1, 1, 32, kDLMetal), HasSubstr("no metal back end"));
  EXPECT_EQ(NewArray({})->ndim, 0);
}

TEST_F(CApiTest, DLPackSharesAndDeletesOnce) {
  float elements[] = {1, 2};
  int64_t size = -2;
  int deletions = 0;
  DLManagedTensor mine{{elements, {kDLCPU, 0}, 1, DataType::Float(32), &size},
                       &deletions,
                       [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  TVMArrayHandle array = nullptr;
  EXPECT_THAT(Failure(TVMArrayFromDLPack(&mine, &array)), HasSubstr("negative"));
  size = 2;
  ASSERT_EQ(TVMArrayFromDLPack(&mine, &array), 0);
  DLManagedTensor* shared = nullptr;
  ASSERT_EQ(TVMArrayToDLPack(array, &shared), 0);
  EXPECT_EQ(shared->dl_tensor.data, elements);
  EXPECT_EQ(TVMArrayFree(array), 0);
  EXPECT_EQ(deletions, 0);
  TVMDLManagedTensorCallDeleter(shared);
  EXPECT_EQ(deletions, 1);
}

TEST_F(CApiTest, DataSpacesAreAlignedAndFreedOnce) {
  const Device cpu{kDLCPU, 0};
  const DLDataType byte = DataType::UInt(8);
  void* data = nullptr;
  for (const size_t alignment : {1, 64, 4096}) {
    ASSERT_EQ(TVMDeviceAllocDataSpace(cpu, 100, alignment, byte, &data), 0);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(data) % alignment, 0U);
    std::fill_n(static_cast<char*>(data), 100, 1);
    EXPECT_EQ(TVMDeviceFreeDataSpace(cpu, data), 0);
  }
  EXPECT_THAT(Failure(TVMDeviceFreeDataSpace(cpu, data)), HasSubstr("freed"));
  EXPECT_THAT(Failure(TVMDeviceAllocDataSpace(cpu, 1, 3, byte, &data)), HasSubstr("power of two"));
  EXPECT_THAT(Failure(TVMDeviceAllocDataSpace(cpu, SIZE_MAX, 1, byte, &data)), HasSubstr("memory"));
  for (const int64_t size : {0, 5}) {
    ASSERT_EQ(TVMDeviceAllocDataSpaceWithScope(cpu, 1, &size, byte, "global", &data), 0);
    EXPECT_EQ(TVMDeviceFreeDataSpace(cpu, data), 0);
  }
  EXPECT_THAT(Failure(TVMDeviceAllocDataSpaceWithScope(cpu, 0, nullptr, byte, "texture", &data)),
              HasSubstr("\"texture\""));
}

TEST_F(CApiTest, TheCpuHasOnlyTheNullStream) {
  TVMStreamHandle stream = &stream;
  ASSERT_EQ(TVMStreamCreate(kDLCPU, 0, &stream), 0);
  EXPECT_EQ(stream, nullptr);
  EXPECT_EQ(TVMSetStream(kDLCPU, 0, stream) | TVMSynchronize(kDLCPU, 0, stream) |
                TVMStreamStreamSynchronize(kDLCPU, 0, stream, stream) |
                TVMStreamFree(kDLCPU, 0, stream),
            0);
  EXPECT_THAT(Failure(TVMSetStream(kDLCPU, 0, &stream)), HasSubstr("has no streams"));
  EXPECT_THAT(Failure(TVMSynchronize(kDLCPU, 1, nullptr)), HasSubstr("no device cpu:1"));
}

TEST_F(CApiTest, ThreadsShareHandles) {
  TVMFunctionHandle echo = FromC(Echo);
  TVMArrayHandle array = NewArray({1});
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&] {
      for (int i = 0; i < 500; ++i) {
        EXPECT_EQ(TVMObjectFree(Call(echo, {Handle(13, array)}).value.v_handle), 0);
      }
    });
  }
}

}  // namespace
}  // namespace tvm::runtime
