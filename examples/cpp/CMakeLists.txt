cmake_minimum_required(VERSION 3.20)
project(example LANGUAGES CXX)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(millrace REQUIRED)
add_executable(example main.cc)
target_link_libraries(example PRIVATE millrace::millrace)
add_executable(live live.cc)
target_link_libraries(live PRIVATE millrace::millrace)
