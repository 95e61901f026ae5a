// Keeps a view of standard input, and prints it at the end: live 'SELECT count(*) FROM input'

#include <iostream>
#include <memory>
#include <string>

#include "native/engine/engine.h"

namespace {

absl::StatusOr<millrace::Json> Run(millrace::Engine& engine, const char* sql) {
  auto input = engine.CreateStream(millrace::Json::Object({{"name", "input"}, {"keepRows", 0}}));
  if (!input.ok()) return input.status();
  const auto view = engine.Live(sql);
  if (!view.ok()) return view.status();
  absl::Status outcome;
  for (std::string line; outcome.ok() && std::getline(std::cin, line);)
    outcome = input->Push(line + '\n');
  outcome.Update(input->End().status());
  return outcome.ok() ? view->Read() : outcome;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::unique_ptr<millrace::Host> host = *millrace::Host::Create();
  const std::unique_ptr<millrace::Engine> engine = *millrace::Engine::Create(*host, {});
  const absl::StatusOr<millrace::Json> result = Run(*engine, argv[1]);
  if (!result.ok()) {
    std::cerr << result.status().message() << '\n';
    return 1;
  }
  std::cout << (*result)["rows"].Write() << '\n';
}
