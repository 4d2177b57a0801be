#include "lower/pass.h"

#include <atomic>

#include "arith/simplify_stmt.h"
#include "lower/lower.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "tir/verifier.h"

namespace tvm::lower {
namespace {

std::atomic<bool> verifies = false;
std::atomic<void (*)(const char*, const tir::PrimFunc&)> pass_observer = nullptr;

}  // namespace

void VerifyAfterEachPass(bool enabled) { verifies = enabled; }

bool VerifiesEachPass() { return verifies; }

tir::PrimFunc Finished(const char* pass, tir::PrimFunc result) {
  CheckInterrupt();
  try {
    if (verifies) tir::Verify(result);
  } catch (const Error& error) {
    throw Error(error.kind(), Text(error.what(), "\nafter the pass ", pass));
  }
  if (const auto observer = pass_observer.load()) observer(pass, result);
  return result;
}

void ObservePasses(void (*observer)(const char* pass, const tir::PrimFunc& result)) {
  pass_observer = observer;
}

tir::PrimFunc Simplify(const tir::PrimFunc& func) {
  return func.WithBody(arith::Simplify(func->body));
}

}  // namespace tvm::lower
