cmake_minimum_required(VERSION 4.4)
project(millrace VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(MILLRACE_BATCH_ROWS "" CACHE STRING "Rows in a batch, a multiple of 64; empty for the default")
option(MILLRACE_TESTS "Build the native tests" ON)
option(MILLRACE_FUZZ "Build the fuzzers, and have the core report its coverage to them" OFF)
option(MILLRACE_UNITY "Compile each folder as one file, which makes a full build quicker" OFF)
option(MILLRACE_PCH "Precompile the libraries' headers, which clang-tidy then cannot read" OFF)

include(cmake/dependencies.cmake)

add_library(millrace_warnings INTERFACE)
target_compile_options(millrace_warnings INTERFACE
  -Wall -Wextra -Werror -Wno-missing-field-initializers)

# Most of a file's time goes on the headers that its neighbours also include.
function(millrace_group_by_folder target)
  if(NOT MILLRACE_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    file(STRINGS "${source}" includes_itself REGEX "HWY_TARGET_INCLUDE")
    get_filename_component(folder "${source}" DIRECTORY)
    get_filename_component(parent "${folder}" DIRECTORY)
    get_filename_component(parent "${parent}" NAME)
    get_filename_component(folder "${folder}" NAME)
    if(folder MATCHES "^(sql|live)$")
      set(folder "${parent}_sql")  # They are large, and get a group for each parent.
    endif()
    get_source_file_property(own_options "${source}" COMPILE_OPTIONS)
    if(NOT includes_itself AND NOT own_options)
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${folder}")
    endif()
  endforeach()
endfunction()

# The arguments are more headers than those that every file has.
function(millrace_precompile target)
  if(NOT MILLRACE_PCH)
    return()
  endif()
  set(headers algorithm deque functional map memory optional span string variant vector
    absl/container/flat_hash_map.h absl/container/flat_hash_set.h absl/status/statusor.h
    absl/strings/str_cat.h absl/strings/str_format.h absl/strings/str_split.h ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

add_subdirectory(core)
if(EMSCRIPTEN)
  add_subdirectory(wasm)
else()
  add_subdirectory(native)
  if(MILLRACE_TESTS)
    add_subdirectory(tests)
    add_subdirectory(bench/native bench EXCLUDE_FROM_ALL)
  endif()
endif()
