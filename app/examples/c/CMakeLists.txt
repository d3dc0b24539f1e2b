# A project of its own, with no language but C. It uses an installed halox.
cmake_minimum_required(VERSION 3.22)
project(deposit LANGUAGES C)
find_package(halox REQUIRED)

set(HALOX_LIBRARY halox::shared CACHE STRING "Or halox::halox, the static library")
add_executable(deposit deposit.c)
target_link_libraries(deposit PRIVATE ${HALOX_LIBRARY} m)
