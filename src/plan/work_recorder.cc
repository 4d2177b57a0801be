#include "plan/work_recorder.h"

#include "plan/storage.h"
#include "runtime/record_coding.h"

namespace tvm::plan {

using runtime::Counted;

void WorkRecorder::AddScratchUse(const graph::Value& whole, runtime::BufferId buffer,
                                 const tir::Expr& offset) {
  const auto launch = static_cast<uint32_t>(work_.launches.size());
  const auto [entry, is_new] = live_.try_emplace(whole, work_.scratch.size());
  if (is_new) {
    work_.scratch.push_back(
        {whole->name, buffer, frame_.SlotOf(offset), frame_.SlotOf(ByteSize(whole->type)), launch});
  }
  work_.scratch[entry->second].last_launch = launch;
}

void WorkRecorder::AddLaunch(const graph::Node& call) {
  const graph::Attributes& attributes = call.attributes;
  const auto slot_of = [&](const char* amount) {
    return frame_.SlotOf(attributes.GetOr<graph::Exprs>(amount, {0}).at(0));
  };
  const Counted counted = attributes.Has("operations") ? Counted::kHere
                          : attributes.Has("is_phase") ? Counted::kWithNext
                                                       : Counted::kNowhere;
  work_.launches.push_back({counted, slot_of("operations"), slot_of("bytes")});
}

std::string WriteWork(const std::vector<runtime::FunctionWork>& functions) {
  runtime::RecordEncoder<runtime::WorkFields> encode;
  encode(runtime::kWorkVersion, functions);
  return encode.writer.bytes();
}

}  // namespace tvm::plan
