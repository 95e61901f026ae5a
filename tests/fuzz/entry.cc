// libFuzzer's way in. With FUZZ_SEEDS, the target first writes its seeds into that folder.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>

#include "native/libraries/libraries.h"
#include "tests/fuzz/target.h"

namespace millrace::fuzz {
namespace {

Target chosen;

// Without a known name, it lists them all.
void ChooseTarget() {
  const std::map<std::string_view, Target (*)()> targets = {
      {"json", JsonTarget},           {"csv", CsvTarget},
      {"times", TimesTarget},         {"expressions", ExpressionsTarget},
      {"frames", FramesTarget},       {"arrow", ArrowTarget},
      {"parquet", ParquetTarget},     {"access", AccessTarget},
      {"syslog", SyslogTarget},       {"logfmt", LogfmtTarget},
      {"text", TextTarget},           {"wrappers", WrappersTarget},
      {"pattern", PatternTarget},     {"events", EventsTarget},
      {"states", StatesTarget},       {"protocol", ProtocolTarget},
      {"inference", InferenceTarget}, {"sql", SqlTarget},
      {"brokers", BrokersTarget}};
  const char* name = std::getenv("FUZZ_TARGET");
  const auto found = targets.find(name != nullptr ? name : "");
  if (found == targets.end()) {
    for (const auto& [known, make] : targets) std::cout << known << '\n';
    std::exit(name != nullptr ? EXIT_FAILURE : EXIT_SUCCESS);
  }
  chosen = found->second();
}

void WriteSeeds(const std::filesystem::path& folder) {
  for (int count = 0; const std::string& seed : chosen.seeds())
    std::ofstream(folder / absl::StrCat("seed-", ++count), std::ios::binary) << seed;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  UseNativeLibraries();
  ChooseTarget();
  if (const char* folder = std::getenv("FUZZ_SEEDS")) WriteSeeds(folder);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen.run({reinterpret_cast<const char*>(data), size});
  return 0;
}

}  // namespace millrace::fuzz
