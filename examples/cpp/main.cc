// Prints a server's window once it has rows: example http://127.0.0.1:7070 orders live

#include <iostream>
#include <memory>

#include "native/client/server_client.h"

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const std::unique_ptr<millrace::Host> host = *millrace::Host::Create();
  const auto client = millrace::ServerClient::Connect(*host, argv[1], {});
  if (!client.ok()) {
    std::cerr << client.status().message() << '\n';
    return 1;
  }
  const auto rows = (*client)
                        ->Watch(argv[2], argv[3])
                        .Find([](const millrace::Json& groups) { return !groups.items().empty(); })
                        .Wait();
  if (!rows.ok()) std::cerr << rows.status().message() << '\n';
  if (!rows.ok() || !*rows) return 1;
  std::cout << (*rows)->Write() << '\n';
}
