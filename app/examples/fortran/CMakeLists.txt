# A project of its own, with no language but Fortran. It uses an installed halox.
cmake_minimum_required(VERSION 3.22)
project(shallow_water LANGUAGES Fortran)
find_package(halox REQUIRED COMPONENTS Fortran)

set(HALOX_LIBRARY halox::fortran CACHE STRING "Or halox::fortran_static")
add_executable(shallow_water shallow_water.f90)
target_link_libraries(shallow_water PRIVATE ${HALOX_LIBRARY})
