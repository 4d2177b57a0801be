#include "runtime/gpu/failure_log.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "runtime/services.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

using Record = std::array<int32_t, failure_record::kWords>;

/// How far the host may run ahead of the device, in calls that can fail.
constexpr size_t kLogEntries = 256;
/// Bounds what threads leave behind that end without asking.
constexpr size_t kMostUnreported = 1024;

/// Unlike a std::thread::id, it never passes to a later thread.
uint64_t ThisThread() {
  static std::atomic<uint64_t> count{0};
  thread_local const uint64_t serial = ++count;
  return serial;
}

Error Describe(const Record& record, const FailureSites& sites) {
  const auto tag = static_cast<size_t>(record[failure_record::kTag]);
  const auto position = static_cast<size_t>(record[failure_record::kFailure]);
  if (tag >= sites.size() || position >= sites[tag]->failures.size()) {
    return InternalError("a kernel recorded a failure that it does not have.");
  }
  std::array<int64_t, failure_record::kMostValues> values{};
  std::memcpy(values.data(), &record[failure_record::kValues], sizeof values);
  const FailureSite& site = *sites[tag];
  const KernelFailure& failure = site.failures[position];
  return {failure.kind,
          (site.origin.empty() ? "" : site.origin + ": ") + FormatMessage(failure.message, values)};
}

}  // namespace

GpuAddress FailureLog::Entry(size_t position) {
  if (!memory_) {
    std::shared_ptr<void> memory = pool_.Allocate((kLogEntries + 1) * kFailureRecordBytes);
    const Record zeros{};
    gpu_.Upload(AsGpuAddress(memory.get()) + kLogEntries * kFailureRecordBytes, zeros.data(),
                kFailureRecordBytes);
    memory_ = std::move(memory);
  }
  return AsGpuAddress(memory_.get()) + position * kFailureRecordBytes;
}

void FailureLog::Clear(GpuAddress record) {
  const std::lock_guard lock(mutex_);
  gpu_.Copy(record, Entry(kLogEntries), kFailureRecordBytes);
}

std::shared_ptr<Outcome> FailureLog::Add(GpuAddress record, FailureSites sites) {
  const std::lock_guard lock(mutex_);
  if (pending_.size() == kLogEntries) ReadLog();
  gpu_.Copy(Entry(pending_.size()), record, kFailureRecordBytes);
  auto outcome = std::make_shared<Outcome>();
  outcome->serial = call_count_++;
  pending_.push_back({outcome, ThisThread(), std::move(sites)});
  return outcome;
}

void FailureLog::ReadLog() {
  std::vector<Record> records(pending_.size());
  gpu_.Download(records.data(), Entry(0), std::ssize(records) * kFailureRecordBytes);
  for (size_t position = 0; position < records.size(); ++position) {
    const Call& call = pending_[position];
    if (records[position][failure_record::kClaimed] == 0) {
      call.outcome->state = Outcome::kSucceeded;
      continue;
    }
    call.outcome->error = Describe(records[position], call.sites);
    call.outcome->state = Outcome::kFailed;
    const auto is_same_thread = [&](const Call& other) { return other.thread == call.thread; };
    if (std::any_of(unreported_.begin(), unreported_.end(), is_same_thread)) {
      call.outcome->state = Outcome::kReported;  // The thread's first failure stands for it.
    } else {
      if (unreported_.size() == kMostUnreported) unreported_.pop_front();
      unreported_.push_back({call.outcome, call.thread});
    }
  }
  pending_.clear();
}

void FailureLog::Check(const Doubts& doubts) {
  if (doubts.empty()) return;
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<Outcome>& outcome : doubts) {
    if (outcome->state == Outcome::kPending) ReadLog();
    if (outcome->state != Outcome::kSucceeded) Report(*outcome);
  }
}

void FailureLog::CheckThisThread() {
  const auto is_ours = [](const Call& call) { return call.thread == ThisThread(); };
  const std::lock_guard lock(mutex_);
  if (std::any_of(pending_.begin(), pending_.end(), is_ours)) ReadLog();
  const auto call = std::find_if(unreported_.begin(), unreported_.end(), is_ours);
  if (call != unreported_.end()) Report(*std::shared_ptr(call->outcome));
}

void FailureLog::Report(Outcome& outcome) {
  outcome.state = Outcome::kReported;
  std::erase_if(unreported_, [](const Call& call) {
    if (call.thread != ThisThread()) return false;
    call.outcome->state = Outcome::kReported;
    return true;
  });
  throw Error(*outcome.error);
}

}  // namespace tvm::runtime
