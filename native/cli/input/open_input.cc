#include "native/cli/input/open_input.h"

#include <algorithm>
#include <filesystem>

#include "native/base/terminal_text.h"

namespace millrace {

absl::StatusOr<std::unique_ptr<OpenInput>> OpenInput::Create(const QueryOptions& options,
                                                             std::optional<Liveness> liveness) {
  MR_ASSIGN_OR_RETURN(std::vector<Address> addresses, Address::ParseAll(options));
  return Create(std::move(addresses), liveness);
}

absl::StatusOr<std::unique_ptr<OpenInput>> OpenInput::Create(std::vector<Address> addresses,
                                                             std::optional<Liveness> liveness) {
  std::unique_ptr<OpenInput> open(new OpenInput);
  open->addresses_ = std::move(addresses);
  const auto is_plain = [](const Address& address) { return address.source->traits().is_plain; };
  if (!liveness && std::ranges::all_of(open->addresses_, is_plain)) {
    open->input_ = ReadInSequence(open->addresses_);
    return open;
  }
  open->signals_ = Signals::Shared();
  const Liveness needed{.together = std::ranges::any_of(open->addresses_, &Address::endless),
                        .resumes_downloads = true};
  MR_ASSIGN_OR_RETURN(open->input_, ReadLive(open->addresses_, liveness.value_or(needed)));
  const bool has_an_end = !liveness && !needed.together;
  open->signals_->OnInterrupt(open.get(), [&input = *open->input_, has_an_end] {
    if (has_an_end) Log("interrupted, so the result is only of what had arrived");
    input.Stop();
  });
  return open;
}

OpenInput::~OpenInput() {
  if (signals_ != nullptr) signals_->OnInterrupt(this, nullptr);
}

std::optional<uint64_t> OpenInput::TotalBytes() const {
  uint64_t total = 0;
  for (const Address& address : addresses_) {
    std::error_code irregular;
    total +=
        std::filesystem::file_size(address.text == "-" ? "/dev/stdin" : address.text, irregular);
    if (irregular || !address.source->traits().is_plain) return std::nullopt;
  }
  return total;
}

}  // namespace millrace
