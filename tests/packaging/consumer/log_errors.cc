// log_errors LIBRARY: makes each public function of the runtime fail. The library's kernel calls
// "test.fail" in a parallel loop. Prints each error's name, and how often LogFatalImpl heard of it.

#include <tvm/runtime/logging.h>
#include <tvm/runtime/module.h>
#include <tvm/runtime/params.h>
#include <tvm/runtime/registry.h>

#include <atomic>
#include <iostream>

namespace {

std::atomic<int> reports = 0;
std::string reported;
bool adds_place = false;

template <typename Action>
void Fail(const char* name, Action action) {
  reports = 0;
  try {
    action();
    std::cout << name << "=succeeded\n";
  } catch (const tvm::Error& error) {
    const bool same = reports == 0 || reported == error.what();
    std::cout << name << "=" << reports << (same ? "\n" : "-with-another-message\n");
  }
}

}  // namespace

void tvm::runtime::detail::LogFatalImpl(const std::string& file, int lineno,
                                        const std::string& message) {
  ++reports;
  reported = adds_place ? file + ":" + std::to_string(lineno) + ": " + message : message;
  if (adds_place) throw InternalError(file, lineno, message);
  throw;
}

int main(int argc, char** argv) {
  using namespace tvm::runtime;  // NOLINT: nearly all of it is used
  if (argc != 2) return 2;
  const Module library = Module::LoadFromFile(argv[1]);
  const NDArray tensor = NDArray::Empty({64}, DataType::Int(32));
  const std::string nowhere = std::string(argv[1]) + "/nothing";
  Registry::Register("test.fail").set_body_typed([] { DataType::Parse("no type"); });

  Fail("load", [&] { Module::LoadFromFile(nowhere); });
  Fail("export", [&] { library->ExportLibrary(nowhere); });
  Fail("source", [&] { library->GetSource(""); });
  Fail("null_module", [] { Module().GetFunction("main"); });
  Fail("null_function", [] { PackedFunc()(); });
  Fail("argument", [] { PackedFunc::FromTyped([](int) {}, "typed")("text"); });
  Fail("parallel_loop", [&] { library.GetFunction("main")(tensor); });
  Fail("conversion", [] { Value(1).As<std::string>(); });
  Fail("narrowing", [] { return static_cast<int>(Value(int64_t{1} << 40)); });
  Fail("index", [] { TVMArgs(nullptr, 0)[0]; });
  Fail("count", [] { TVMArgs(nullptr, 0).ExpectCount(1, "function"); });
  Fail("register", [] { Registry::Register("test.fail").set_body(PackedFunc()); });
  Fail("data_type", [] { DataType::Parse("no type"); });
  // The search for a driver throws and catches errors of its own.
  Fail("device", [&] { tensor.CopyTo({kDLROCM, 1000}); });
  Fail("null_tensor", [] { NDArray().Shape(); });
  Fail("external", [] {
    NDArray::FromExternalDLTensor({nullptr, {kDLCPU, 0}, -1, {}, {}, {}, 0});
  });
  Fail("dlpack", [&] { NDArray::FromExternalDLTensor(*tensor.operator->(), {}, true).ToDLPack(); });
  Fail("copy", [&] { tensor.CopyFrom(tensor.CreateView({1}, DataType::Int(32))); });
  Fail("bytes", [&] { tensor.CopyFromBytes("", 1); });
  Fail("view", [&] { tensor.CreateView({65}, DataType::Int(32)); });
  Fail("save_params", [] { SaveParams({{"null", NDArray()}}); });
  Fail("save_params_to_file", [&] { SaveParamsToFile({}, nowhere); });
  Fail("load_params", [] { LoadParams("damaged"); });
  Fail("load_params_from_file", [&] { LoadParamsFromFile(nowhere); });
  adds_place = true;
  Fail("with_place", [&] { Module::LoadFromFile(nowhere); });
}
