#include "support/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tvm {

uint64_t HashBytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

struct StreamingHash::State {
  XXH3_state_t xxh3;
};

StreamingHash::StreamingHash() : state_(std::make_shared<State>()) { Reset(); }

void StreamingHash::Reset() { XXH3_64bits_reset(&state_->xxh3); }

void StreamingHash::Add(std::string_view bytes) {
  if (!bytes.empty()) XXH3_64bits_update(&state_->xxh3, bytes.data(), bytes.size());
}

uint64_t StreamingHash::value() const { return XXH3_64bits_digest(&state_->xxh3); }

}  // namespace tvm
