cmake_minimum_required(VERSION 3.28)
project(millrace VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(MILLRACE_BATCH_ROWS "" CACHE STRING "Rows in a batch, a multiple of 64; empty for the default")
option(MILLRACE_TESTS "Build the native tests" ON)

include(cmake/dependencies.cmake)

add_library(millrace_warnings INTERFACE)
target_compile_options(millrace_warnings INTERFACE
  -Wall -Wextra -Werror -Wno-missing-field-initializers)

add_subdirectory(core)
if(EMSCRIPTEN)
  add_subdirectory(wasm)
else()
  add_subdirectory(native)
  if(MILLRACE_TESTS)
    add_subdirectory(tests)
  endif()
endif()
