#include <algorithm>
#include <chrono>

#include "absl/functional/function_ref.h"
#include "native/cli/commands/commands.h"
#include "native/cli/input/address.h"
#include "native/cli/output/terminal.h"
#include "native/cli/output/watch_output.h"
#include "native/flow/scope.h"

namespace millrace {
namespace {

constexpr std::chrono::milliseconds kRefreshEvery(250);

using ReaderOpener =
    absl::FunctionRef<absl::StatusOr<std::unique_ptr<WindowReader>>(bool on_screen)>;

absl::StatusOr<ExitStatus> Watch(const QueryOptions& options, ReaderOpener open) {
  MR_ASSIGN_OR_RETURN(const std::string format, ChooseOutput(options));
  const bool on_screen = format == "table" && CanRedraw(STDOUT_FILENO);
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<WindowReader> watched, open(on_screen));
  const std::unique_ptr<WatchOutput> output =
      on_screen ? WatchOutput::OnScreen(watched->signals())
                : WatchOutput::AsText(format, options.keeps_formulas);

  // A tick comes only after it is asked for, so a costly reading or a slow reader just spaces them
  // out.
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<Host> host, Host::Create());
  const Subscription<uint64_t> ticks = host->Subscribe(host->TimerStream(kRefreshEvery));
  while (ticks.Next(watched->ended()).value_or(std::nullopt)) {
    MR_ASSIGN_OR_RETURN(const WindowResult reading, watched->Read(output->slices()));
    MR_RETURN_IF_ERROR(output->Show(reading));
  }
  MR_ASSIGN_OR_RETURN(const WindowResult last, watched->Read(output->slices()));
  MR_RETURN_IF_ERROR(output->Finish(last));
  return watched->Conclude();
}

}  // namespace

ExitStatus RunWatchCommand(const QueryOptions& options, const WatchOptions& watching) {
  return ExitWith(
      Watch(options, [&](bool on_screen) -> absl::StatusOr<std::unique_ptr<WindowReader>> {
        MR_ASSIGN_OR_RETURN(const std::vector<Address> addresses, Address::ParseAll(options));
        const bool served = std::ranges::any_of(
            addresses, [](const Address& address) { return address.window.has_value(); });
        return (served ? WindowReader::OnServer : WindowReader::OverSources)(options, watching,
                                                                             on_screen);
      }));
}

ExitStatus RunSqlWatchCommand(const QueryOptions& options, const SqlOptions& sql) {
  return ExitWith(
      Watch(options, [&](bool on_screen) { return WindowReader::OfSql(options, sql, on_screen); }));
}

}  // namespace millrace
