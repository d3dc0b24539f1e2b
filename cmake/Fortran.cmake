# Finds a Fortran compiler for the module, and sets HALOX_HAS_FORTRAN.
#
# AUTO takes the language where the project that includes halox has it, and otherwise gfortran beside g++. A module
# serves one compiler only, so with another C++ compiler a gfortran on the PATH is probably not the one wanted.

string(TOUPPER "${HALOX_FORTRAN}" halox_fortran_wanted)
if(halox_fortran_wanted STREQUAL "AUTO" AND NOT CMAKE_Fortran_COMPILER_LOADED)
  set(halox_fortran_wanted OFF)
  if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    include(CheckLanguage)
    check_language(Fortran)
    if(CMAKE_Fortran_COMPILER MATCHES "(gfortran[^/]*|f95)$")
      set(halox_fortran_wanted ON)
    endif()
  endif()
endif()

set(HALOX_HAS_FORTRAN OFF)
if(halox_fortran_wanted)
  if(NOT CMAKE_Fortran_COMPILER)
    unset(CMAKE_Fortran_COMPILER CACHE) # Look again: one may have been installed since the last time.
  endif()
  enable_language(Fortran)
  set(HALOX_HAS_FORTRAN ON)
endif()
