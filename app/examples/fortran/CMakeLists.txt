# A project of its own, with no language but Fortran. It uses an installed halox.
cmake_minimum_required(VERSION 3.22)
project(shallow_water LANGUAGES Fortran)
find_package(halox REQUIRED COMPONENTS Fortran)

set(HALOX_LIBRARY halox::fortran CACHE STRING "Or halox::fortran_static")
foreach(program shallow_water ocean)
  add_executable(${program} ${program}.f90)
  target_link_libraries(${program} PRIVATE ${HALOX_LIBRARY})
endforeach()
