# Builds the example against an installed Tenure. docs/shipping.md has the steps.
cmake_minimum_required(VERSION 3.20)
project(example LANGUAGES CXX)

find_package(Tenure 0.2 REQUIRED)
add_executable(example main.cc)
target_link_libraries(example PRIVATE Tenure::elector)
