cmake_minimum_required(VERSION 3.28)
project(millrace VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(MILLRACE_BATCH_ROWS "" CACHE STRING "Rows in a batch, a multiple of 64; empty for the default")
option(MILLRACE_TESTS "Build the native tests" ON)
option(MILLRACE_UNITY "Compile each folder as one file, which makes a full build quicker" OFF)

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
    get_filename_component(folder "${folder}" NAME)
    if(NOT includes_itself)
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${folder}")
    endif()
  endforeach()
endfunction()

add_subdirectory(core)
if(EMSCRIPTEN)
  add_subdirectory(wasm)
else()
  add_subdirectory(native)
  if(MILLRACE_TESTS)
    add_subdirectory(tests)
  endif()
endif()
