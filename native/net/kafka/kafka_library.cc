#include "native/net/kafka/kafka_library.h"

#include <dlfcn.h>

#include <cstdlib>

#include "native/base/failure.h"

namespace millrace {
namespace {

void* LoadKafkaLibrary() {
  if (const char* chosen = std::getenv("MILLRACE_KAFKA_LIBRARY")) return dlopen(chosen, RTLD_NOW);
  void* const built_with = dlopen(MILLRACE_KAFKA_LIBRARY, RTLD_NOW);
  return built_with != nullptr ? built_with : dlopen("librdkafka.so.1", RTLD_NOW);
}

}  // namespace

void* FindKafkaFunction(const char* name) {
  static void* const library = LoadKafkaLibrary();
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function != nullptr) return function;
  throw Failure(
      Unsupported("Kafka needs librdkafka.so.1, of version 2 or later; install it, or set "
                  "MILLRACE_KAFKA_LIBRARY to its path"));
}

}  // namespace millrace
