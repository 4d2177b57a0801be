#include "runtime/manifest.h"

#include "runtime/binary.h"

namespace tvm::runtime {

std::string WriteManifest(const Manifest& manifest) {
  BinaryWriter writer;
  writer.WriteString(manifest.cpu.triple);
  writer.WriteCount(manifest.cpu.features.size());
  for (const std::string& feature : manifest.cpu.features) writer.WriteString(feature);
  writer.WriteCount(manifest.functions.size());
  for (const FunctionInfo& function : manifest.functions) {
    writer.WriteString(function.name);
    writer.WriteString(function.symbol);
    writer.WriteCount(function.parameters.size());
    for (const ParameterInfo& parameter : function.parameters) {
      writer.WriteString(parameter.name);
      writer.Write<uint8_t>(parameter.written ? 1 : 0);
    }
  }
  return writer.bytes();
}

Manifest ReadManifest(std::string_view bytes, const std::string& subject) {
  BinaryReader reader(bytes, subject);
  Manifest manifest;
  manifest.cpu.triple = reader.ReadString();
  for (size_t features = reader.ReadCount(); features > 0; --features) {
    manifest.cpu.features.push_back(reader.ReadString());
  }
  for (size_t functions = reader.ReadCount(); functions > 0; --functions) {
    FunctionInfo& function = manifest.functions.emplace_back();
    function.name = reader.ReadString();
    function.symbol = reader.ReadString();
    for (size_t parameters = reader.ReadCount(); parameters > 0; --parameters) {
      function.parameters.push_back({reader.ReadString(), reader.Read<uint8_t>() != 0});
    }
  }
  return manifest;
}

}  // namespace tvm::runtime
