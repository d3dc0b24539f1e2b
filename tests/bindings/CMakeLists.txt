# The programs of tests/cli/test_bindings.py and tests/bench/bindings.py, and the examples.
enable_language(C)

# halox_binding_program(NAME LIBRARY SOURCE...)
function(halox_binding_program name library)
  add_executable(${name} ${ARGN})
  halox_configure(${name})
  target_link_libraries(${name} PRIVATE ${library} m ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bindings"
                                           Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  if(HALOX_SANITIZE AND NOT ARGN MATCHES "f90") # The library needs the sanitizers' runtime for C++.
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
endfunction()

set(examples "${PROJECT_SOURCE_DIR}/app/examples")
halox_binding_program(property-c halox::shared property.c device.c)
halox_binding_program(patterns-c halox::shared patterns.c device.c)
halox_binding_program(deposit halox::shared "${examples}/c/deposit.c")
halox_binding_program(time-c halox::shared ../bench/bindings/time.c)
halox_binding_program(time-cpp halox::shared ../bench/bindings/time.cpp)
if(HALOX_HAS_CUDA)
  halox_binding_program(property-c-emulated "halox_emulated_shared;MPI::MPI_CXX" property.c device.c)
  halox_binding_program(patterns-c-emulated "halox_emulated_shared;MPI::MPI_CXX" patterns.c device.c)
endif()

find_path(HALOX_KOKKOS_HEADERS Kokkos_Core.hpp PATH_SUFFIXES trilinos) # Debian 12 has Kokkos as a part of Trilinos.
find_library(HALOX_KOKKOS NAMES kokkoscore trilinos_kokkoscore)
if(HALOX_HAS_CUDA AND HALOX_KOKKOS_HEADERS AND HALOX_KOKKOS AND NOT HALOX_SANITIZE)
  halox_binding_program(containers "halox::shared;${HALOX_KOKKOS};OpenMP::OpenMP_CXX" containers.cpp)
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS APPEND /cccl OUTPUT_VARIABLE cccl_headers)
  target_include_directories(containers SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${cccl_headers} "${HALOX_KOKKOS_HEADERS}")
  target_compile_options(containers PRIVATE -O0)
endif()

if(HALOX_HAS_FORTRAN)
  find_package(MPI COMPONENTS Fortran)
endif()
if(NOT HALOX_HAS_FORTRAN OR NOT MPI_Fortran_HAVE_F08_MODULE)
  return()
endif()
set(halox_tested_fortran "${CMAKE_Fortran_COMPILER}" PARENT_SCOPE)
halox_binding_program(property-fortran "halox::fortran;MPI::MPI_Fortran" property.f90 device.c)
halox_binding_program(patterns-fortran "halox::fortran;MPI::MPI_Fortran" patterns.f90 device.c)
halox_binding_program(ocean "halox::fortran;MPI::MPI_Fortran" "${examples}/fortran/ocean.f90")
halox_binding_program(shallow_water "halox::fortran;MPI::MPI_Fortran" "${examples}/fortran/shallow_water.f90")
halox_binding_program(time-fortran "halox::fortran;MPI::MPI_Fortran" ../bench/bindings/time.f90)
if(HALOX_HAS_CUDA)
  halox_binding_program(property-fortran-emulated "halox_fortran_module;halox_emulated_shared;MPI::MPI_Fortran"
                        property.f90 device.c)
  halox_binding_program(patterns-fortran-emulated "halox_fortran_module;halox_emulated_shared;MPI::MPI_Fortran"
                        patterns.f90 device.c)
endif()
