#include "runtime/gpu/device_code.h"

#include <algorithm>
#include <type_traits>

#include "runtime/record_coding.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

constexpr uint32_t kDeviceCodeVersion = 1;
/// Far above any GPU's limit, and low enough that a block's thread count cannot overflow.
constexpr int64_t kMostThreadsAlongAxis = 1 << 20;

struct DeviceCodeFields {
  template <typename Record, typename Visitor>
  static void Visit(Record& record, Visitor& visit) {
    using Type = std::remove_const_t<Record>;
    if constexpr (std::is_same_v<Type, KernelFailure>) {
      visit(record.kind, record.message);
    } else if constexpr (std::is_same_v<Type, KernelInfo>) {
      visit(record.symbol, record.unit, record.threads, record.shared_bytes,
            record.dynamic_shared_bytes, record.is_address, record.failures);
    } else if constexpr (std::is_same_v<Type, CodeUnit>) {
      visit(record.code, record.portable_code);
    } else {
      visit(record.arch, record.features, record.units, record.kernels, record.host_functions);
    }
  }
};

bool IsValid(const KernelInfo& kernel, const DeviceCode& code) {
  bool valid = kernel.unit < code.units.size() && kernel.dynamic_shared_bytes >= 0 &&
               kernel.dynamic_shared_bytes <= kernel.shared_bytes;
  for (const int64_t threads : kernel.threads) {
    valid &= threads > 0 && threads <= kMostThreadsAlongAxis;
  }
  for (const KernelFailure& failure : kernel.failures) {
    valid &= failure.kind <= ErrorKind::kInternal;
  }
  if (kernel.failures.empty()) return valid;
  const size_t count = kernel.is_address.size();
  return valid && count >= 2 && kernel.is_address[count - 2] && !kernel.is_address[count - 1];
}

}  // namespace

std::string WriteDeviceCode(const DeviceCode& code) {
  RecordEncoder<DeviceCodeFields> encode;
  encode(kDeviceCodeVersion, static_cast<uint32_t>(code.device), code);
  return encode.writer.bytes();
}

DeviceCode ReadDeviceCode(std::string_view bytes, const std::string& subject) {
  RecordDecoder<DeviceCodeFields> decode{BinaryReader(bytes, subject)};
  BinaryReader& reader = decode.reader;
  if (const auto version = reader.Read<uint32_t>(); version != kDeviceCodeVersion) {
    throw Unsupported(subject, " holds device code of format version ", version,
                      ", and this runtime reads version ", kDeviceCodeVersion, ". Upgrade libtvm.");
  }
  const auto device = reader.Read<uint32_t>();
  const auto* kind = std::find(kGpuKinds.begin(), kGpuKinds.end(), device);
  if (kind == kGpuKinds.end()) {
    throw Unsupported(subject, " holds code for the device type ", device,
                      ", which this runtime does not know. Upgrade libtvm.");
  }
  DeviceCode code{*kind};
  decode(code);
  if (!reader.at_end()) reader.Fail("its device code is longer than its contents");
  for (const KernelInfo& kernel : code.kernels) {
    if (!IsValid(kernel, code)) reader.Fail("a kernel's description is out of range");
  }
  return code;
}

}  // namespace tvm::runtime
