// rtvm runs and times a compiled model, with no Python and no compiler.

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <numeric>

#include "npz.h"
#include "options.h"
#include "runner.h"
#include "support/text.h"

namespace tvm::rtvm {
namespace {

using Clock = std::chrono::steady_clock;

double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

void Profile(const Runner& runner, const Options& options) {
  const auto time_one_run = [&] {
    const Clock::time_point start = Clock::now();
    if (options.zero_copy) {
      runner.RunInPlace();
    } else {
      runner.RunWithCopies();
    }
    return MillisecondsSince(start);
  };
  for (int run = 0; run < options.dry_run; ++run) time_one_run();
  std::vector<double> times(options.run_count);
  std::generate(times.begin(), times.end(), time_one_run);
  std::sort(times.begin(), times.end());
  const size_t count = times.size();
  std::cout << count << (count == 1 ? " run" : " runs") << ": mean "
            << std::reduce(times.begin(), times.end()) / static_cast<double>(count)
            << " ms, median " << (times[(count - 1) / 2] + times[count / 2]) / 2 << " ms, min "
            << times.front() << " ms, max " << times.back() << " ms\n";
}

void Run(const Options& options) {
  const Clock::time_point start = Clock::now();
  Runner runner(options.model, options.device);
  const double load_time = MillisecondsSince(start);
  if (options.dump_meta) {
    for (const Port& input : runner.inputs()) std::cout << "input " << input.ToString() << "\n";
    for (const Port& output : runner.outputs()) std::cout << "output " << output.ToString() << "\n";
    if (options.input.empty() && options.output.empty() && !options.profile) return;
  }
  if (options.input.empty()) {
    runner.MakeUpInputs();
  } else {
    runner.ReadInputs(options.input);
  }

  const Clock::time_point first_start = Clock::now();
  const runtime::Params outputs = runner.RunWithCopies();
  const double first_time = MillisecondsSince(first_start);
  if (!options.output.empty()) WriteNpz(options.output, outputs);
  for (const auto& [name, tensor] : outputs) {
    std::cout << "result " << name << ": " << tensor.DataType() << " " << ListText(tensor.Shape())
              << "\n";
  }
  if (!options.profile) return;
  std::cout << std::fixed << std::setprecision(4) << "load: " << load_time
            << " ms, first run: " << first_time << " ms\n";
  Profile(runner, options);
}

}  // namespace
}  // namespace tvm::rtvm

int main(int argc, char** argv) {
  tvm::rtvm::Options options;
  try {
    options = tvm::rtvm::ParseOptions(argc, argv);
  } catch (const tvm::Error& error) {
    std::cerr << "rtvm: " << error.what() << " See rtvm --help.\n";
    return 2;
  }
  if (options.help) {
    std::cout << tvm::rtvm::kUsage;
    return 0;
  }
  try {
    tvm::rtvm::Run(options);
  } catch (const std::exception& error) {
    std::cerr << "rtvm: " << error.what() << "\n";
    return 1;
  }
  return 0;
}
