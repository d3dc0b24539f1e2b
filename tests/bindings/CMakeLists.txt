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
halox_binding_program(deposit halox::shared "${examples}/c/deposit.c")
halox_binding_program(time-c halox::shared ../bench/bindings/time.c)
halox_binding_program(time-cpp halox::shared ../bench/bindings/time.cpp)
if(HALOX_HAS_CUDA)
  halox_binding_program(property-c-emulated "halox_emulated_shared;MPI::MPI_CXX" property.c device.c)
endif()

if(HALOX_HAS_FORTRAN)
  find_package(MPI COMPONENTS Fortran)
endif()
if(NOT HALOX_HAS_FORTRAN OR NOT MPI_Fortran_HAVE_F08_MODULE)
  return()
endif()
set(halox_tested_fortran "${CMAKE_Fortran_COMPILER}" PARENT_SCOPE)
halox_binding_program(property-fortran "halox::fortran;MPI::MPI_Fortran" property.f90 device.c)
halox_binding_program(shallow_water "halox::fortran;MPI::MPI_Fortran" "${examples}/fortran/shallow_water.f90")
halox_binding_program(time-fortran "halox::fortran;MPI::MPI_Fortran" ../bench/bindings/time.f90)
if(HALOX_HAS_CUDA)
  halox_binding_program(property-fortran-emulated "halox_fortran_module;halox_emulated_shared;MPI::MPI_Fortran"
                        property.f90 device.c)
endif()
