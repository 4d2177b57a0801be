#include "runner.h"

#include <bit>
#include <cstring>
#include <filesystem>
#include <random>

#include "npz.h"
#include "runtime/device_api.h"
#include "support/error.h"

namespace tvm::rtvm {
namespace {

using runtime::Array;
using runtime::Module;
using runtime::NDArray;
using runtime::Value;

std::vector<Port> PortsOf(const Value& descriptions) {
  std::vector<Port> ports;
  for (const Value& description : descriptions.As<Array>()) {
    const auto& fields = description.As<Array>();
    ports.push_back({fields[0].As<std::string>(), DataType::Parse(fields[1].As<std::string>()),
                     fields[2].As<Array>()});
  }
  return ports;
}

/// The bits of a float between 0.5 and 1 in size, or else of 0 or 1, which are safe as indices.
uint64_t RandomElement(DataType dtype, std::mt19937_64& random) {
  const uint64_t noise = random();
  if (dtype == DataType::BFloat(16)) return 0x3F00 | (noise & 0x807F);
  if (dtype == DataType::Float(16)) return 0x3800 | (noise & 0x83FF);
  if (dtype == DataType::Float(32)) return 0x3F000000 | (noise & 0x807FFFFF);
  if (dtype == DataType::Float(64)) return 0x3FE0000000000000 | (noise & 0x800FFFFFFFFFFFFF);
  return noise & 1;
}

NDArray RandomTensor(const Port& input, std::mt19937_64& random) {
  static_assert(std::endian::native == std::endian::little);
  runtime::ShapeTuple shape;
  for (const Value& size : input.shape) {
    if (!size.Is<int64_t>()) {
      throw InvalidInput("the input ", input.ToString(), " has a symbolic size, so it cannot be ",
                         "made up. Give --input.");
    }
    shape.push_back(size.As<int64_t>());
  }
  NDArray tensor = NDArray::Empty(shape, input.dtype);
  for (size_t at = 0; at < tensor.ByteSize(); at += input.dtype.bytes()) {
    const uint64_t element = RandomElement(input.dtype, random);
    std::memcpy(static_cast<char*>(tensor->data) + at, &element, input.dtype.bytes());
  }
  return tensor;
}

}  // namespace

std::string Port::ToString() const {
  std::vector<std::string> sizes;
  for (const Value& size : shape) {
    sizes.push_back(size.Is<int64_t>() ? Text(size.As<int64_t>()) : size.As<std::string>());
  }
  return Text(name, ": ", dtype, " ", ListText(sizes));
}

Runner::Runner(const std::string& model, Device device) : device_(device) {
  const bool is_folder = std::filesystem::is_directory(model);
  const std::string library = is_folder ? model + "/mod.so" : model;
  const runtime::PackedFunc create = Module::LoadFromFile(library).GetFunction("default");
  if (!create.defined()) throw InvalidInput(library, " holds only kernels, and no model.");
  executor_ = create(device).As<Module>();
  set_input_ = executor_.GetFunction("set_input");
  run_ = executor_.GetFunction("run");
  get_output_ = executor_.GetFunction("get_output");
  inputs_ = PortsOf(executor_.GetFunction("get_input_info")());
  outputs_ = PortsOf(executor_.GetFunction("get_output_info")());
  is_parameter_.resize(inputs_.size());
  values_.resize(inputs_.size());

  if (!is_folder || !std::filesystem::exists(model + "/mod.params")) return;
  for (const auto& [name, tensor] : runtime::LoadParamsFromFile(model + "/mod.params")) {
    const int index = executor_.GetFunction("get_input_index")(name);
    if (index < 0) continue;  // A weight that was compiled in.
    set_input_(index, tensor);
    is_parameter_[index] = true;
  }
}

size_t Runner::IndexOfInput(const std::string& name) const {
  const int index = executor_.GetFunction("get_input_index")(name);
  if (index >= 0) return index;
  std::vector<std::string> names;
  for (const Port& input : inputs_) names.push_back('"' + input.name + '"');
  throw InvalidInput("the model has no such input. Its inputs are ", ListText(names), ".");
}

void Runner::ReadInputs(const std::string& npz_path) {
  const auto type_of = [&](const std::string& name) { return inputs_[IndexOfInput(name)].dtype; };
  for (const auto& [name, tensor] : ReadNpz(npz_path, type_of)) {
    const size_t index = IndexOfInput(name);
    if (values_[index].defined()) {
      throw InvalidInput(npz_path, " has two arrays for the input ", inputs_[index].name, ".");
    }
    values_[index] = tensor;
  }
  for (size_t index = 0; index < inputs_.size(); ++index) {
    if (values_[index].defined() || is_parameter_[index]) continue;
    throw InvalidInput(npz_path, " has no array for the input ", inputs_[index].ToString(), ".");
  }
}

void Runner::MakeUpInputs() {
  std::mt19937_64 random;
  for (size_t index = 0; index < inputs_.size(); ++index) {
    if (values_[index].defined() || is_parameter_[index]) continue;
    values_[index] = RandomTensor(inputs_[index], random);
  }
}

runtime::Params Runner::RunWithCopies() const {
  for (size_t index = 0; index < values_.size(); ++index) {
    if (values_[index].defined()) set_input_(index, values_[index]);
  }
  RunInPlace();
  runtime::Params results;
  for (size_t index = 0; index < outputs_.size(); ++index) {
    results.emplace_back(outputs_[index].name,
                         get_output_(index).As<NDArray>().CopyTo(runtime::kHost));
  }
  return results;
}

void Runner::RunInPlace() const {
  run_();
  runtime::DeviceApi::For(device_).Synchronize(device_.device_id);
}

}  // namespace tvm::rtvm
