// The native core behind the calls of the WebAssembly one, over standard input
// and output, so that one test can drive both.
//
// In: four uint32 (an inlet, and the sizes of its data, the payload and the
// request), then those bytes. Out: the sizes of the reply and the output, then both.
// With --targets it lists this machine's vector targets; given one, it uses that.

#include <array>
#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>

#include "core/runtime/rpc.h"
#include "hwy/targets.h"

namespace {

void Write(std::string_view reply, std::string_view output) {
  const std::array sizes = {static_cast<uint32_t>(reply.size()),
                            static_cast<uint32_t>(output.size())};
  std::cout.write(reinterpret_cast<const char*>(sizes.data()), sizeof(sizes));
  std::cout << reply << output << std::flush;
}

void Serve() {
  millrace::Rpc rpc;
  struct {
    uint32_t framer;
    uint32_t data_bytes;
    uint32_t payload_bytes;
    uint32_t request_bytes;
  } head{};
  while (std::cin.read(reinterpret_cast<char*>(&head), sizeof(head))) {
    if (head.framer != millrace::Rpc::kPayload)
      std::cin.read(rpc.Reserve(head.framer, head.data_bytes), head.data_bytes);
    std::cin.read(rpc.Reserve(millrace::Rpc::kPayload, head.payload_bytes), head.payload_bytes);
    std::string request(head.request_bytes, '\0');
    std::cin.read(request.data(), head.request_bytes);
    const std::string reply = rpc.Call(request);
    Write(reply, rpc.output());
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  const std::string_view argument = argc > 1 ? argv[1] : "";
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (argument == "--targets") std::cout << hwy::TargetName(target) << '\n';
    if (argument == hwy::TargetName(target)) hwy::SetSupportedTargetsForTest(target);
  }
  if (argument != "--targets") Serve();
  return 0;
}
