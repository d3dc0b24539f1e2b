# MPI, OpenMP, and the compiler flags that all of halox's own targets share.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.1 COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  message(FATAL_ERROR "halox needs MPI 3.1 or later. Load your site's MPI module, install libopenmpi-dev, or name "
                      "the wrapper with -DMPI_CXX_COMPILER=/path/to/mpicxx.")
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

if(HALOX_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${HALOX_SANITIZE};-fno-sanitize-recover=all;-g1>")
  string(REPLACE "," ";" sanitizers ${HALOX_SANITIZE}) # nvcc would split the list at its commas.
  foreach(sanitizer IN LISTS sanitizers)
    add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fsanitize=${sanitizer},-fno-sanitize-recover=all>")
  endforeach()
  add_link_options(-fsanitize=${HALOX_SANITIZE})
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "NVHPC")
  add_link_options(-Mnoflushz -Mnodaz)
endif()

function(halox_configure target)
  target_include_directories(${target} PRIVATE "${halox_SOURCE_DIR}" "${halox_SOURCE_DIR}/kernels/include"
                                               "${halox_SOURCE_DIR}/comm/include")
  # Every back end must give the same bits, so no compiler may fuse or reorder arithmetic on its own.
  set(cxx -ffp-contract=off -fno-fast-math -Wall -Wextra -Wpedantic)
  set(host_of_nvcc -ffp-contract=off,-Wall,-Wextra)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "NVHPC") # It also flushes tiny numbers to zero unless it is told not to.
    set(cxx -Kieee -Mnofma -Mnoflushz -Mnodaz)
    if(CMAKE_CUDA_HOST_COMPILER STREQUAL CMAKE_CXX_COMPILER)
      set(host_of_nvcc -Kieee,-Mnofma)
    endif()
  endif()
  set(cuda --fmad=false --expt-relaxed-constexpr -Xcompiler=${host_of_nvcc})
  list(APPEND cuda --no-compress) # The tests read the PTX out of these very objects.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
    list(APPEND cxx -Wno-restrict) # GCC bug 105329: it fires on "text" + std::string.
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    list(APPEND cxx -Wno-error=deprecated-declarations) # It finds one inside the stable_sort of GCC 12's library.
  endif()
  set(fortran -std=f2018 -Wall -Wextra)
  set(c -std=c99 -ffp-contract=off -Wall -Wextra -Wpedantic)
  if(HALOX_WERROR)
    list(APPEND cxx -Werror)
    list(APPEND c -Werror)
    list(APPEND fortran -Werror)
    list(APPEND cuda --Werror=all-warnings -Xptxas=--warn-on-spills,--warning-as-error)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${cxx}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda}>"
                         "$<$<COMPILE_LANG_AND_ID:C,GNU,Clang>:${c}>" "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:${fortran}>")
endfunction()

# For the unrolled kernels, where UBSan's checks on each pointer make Clang's compile several times as long.
# AddressSanitizer stays on.
function(halox_sanitize_lightly target)
  if(HALOX_SANITIZE MATCHES "address" AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    target_compile_options(${target} PRIVATE -fno-sanitize=null,alignment,pointer-overflow,object-size,array-bounds
                           -fno-sanitize-address-use-after-scope -fsanitize-address-outline-instrumentation)
  endif()
endfunction()

# halox_compile_by_folder(TARGET [FOLDERS...]) compiles each folder's sources as one unit, since most of a small source's
# compile time goes to its headers. Each FOLDERS, as in "plan|platform", joins those folders and all below them, which
# share large headers. The price: the private names of a unit must all differ.
function(halox_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HALOX_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    cmake_path(RELATIVE_PATH folder)
    foreach(joined IN LISTS ARGN)
      if(folder MATCHES "^(${joined})(/|$)")
        set(folder "${joined}")
      endif()
    endforeach()
    string(MAKE_C_IDENTIFIER "${folder}" folder)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${folder}")
  endforeach()
endfunction()

# For code outside the hot loops, where the optimiser's time buys nothing.
set(HALOX_COLD_CODE_FLAG -O1 CACHE STRING "How to optimise code outside the hot loops")
set(HALOX_PER_CELL_FLAG -O2 CACHE STRING "How to optimise the loops over cells outside the kernels")
mark_as_advanced(HALOX_COLD_CODE_FLAG HALOX_PER_CELL_FLAG)
function(halox_compile_quickly target)
  target_compile_options(${target} PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<CONFIG:Debug>>>:${HALOX_COLD_CODE_FLAG}>)
endfunction()
