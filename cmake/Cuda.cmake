# Finds nvcc and sets HALOX_HAS_CUDA.

set(HALOX_OLDEST_PTX 75-virtual) # That every toolkit from CUDA 12 on can write.
option(HALOX_FIND_HOST_CALLS "Compile the kernels a second time, to see that none reaches a host function" ${HALOX_TESTS})
mark_as_advanced(HALOX_FIND_HOST_CALLS)

# halox_forbid_host_calls(TARGET SOURCE...) makes TARGET's build fail if a kernel in those sources reaches a host
# function. Their unoptimised PTX is the target TARGET_ptx.
function(halox_forbid_host_calls target)
  add_library(${target}_ptx OBJECT EXCLUDE_FROM_ALL ${ARGN})
  halox_configure(${target}_ptx)
  set_target_properties(${target}_ptx PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES ${HALOX_OLDEST_PTX})
  target_compile_options(${target}_ptx PRIVATE -G)
  set(script "${halox_SOURCE_DIR}/cmake/FindHostCalls.cmake")
  add_custom_command(OUTPUT ${target}.no-host-calls
                     COMMAND "${CMAKE_COMMAND}" "-DPTX=$<TARGET_OBJECTS:${target}_ptx>" -P "${script}"
                     COMMAND "${CMAKE_COMMAND}" -E touch ${target}.no-host-calls
                     DEPENDS ${target}_ptx $<TARGET_OBJECTS:${target}_ptx> "${script}"
                     COMMENT "Looking for host calls in the kernels of ${target}" VERBATIM)
  add_custom_target(${target}_no_host_calls DEPENDS ${target}.no-host-calls)
  if(HALOX_FIND_HOST_CALLS)
    add_dependencies(${target} ${target}_no_host_calls)
  endif()
endfunction()

# Makes the C++ compiler nvcc's host compiler, if nvcc accepts it.
function(halox_choose_host_compiler)
  find_program(halox_nvcc NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc HINTS ENV CUDA_PATH PATH_SUFFIXES bin NO_CACHE)
  if(NOT halox_nvcc)
    return()
  endif()
  set(probe "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/host_compiler.cu")
  file(WRITE "${probe}" "#include <span>\n")
  execute_process(COMMAND "${halox_nvcc}" -ccbin "${CMAKE_CXX_COMPILER}" -std=c++20 -c "${probe}" -o "${probe}.o"
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 0)
    set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}" CACHE FILEPATH "What nvcc compiles host code with" FORCE)
  else()
    message(STATUS "halox: nvcc refuses ${CMAKE_CXX_COMPILER} as its host compiler, and keeps its own; see CUDAHOSTCXX")
  endif()
endfunction()

set(HALOX_HAS_CUDA OFF)
string(TOUPPER "${HALOX_CUDA}" halox_cuda_wanted)
if(NOT halox_cuda_wanted)
  return()
endif()

# nvcc would take the g++ on the PATH, which on a cluster is often too old for C++20, or has another library than the
# chosen compiler. It keeps that only where it refuses the chosen one.
if(NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX} AND NOT CMAKE_CUDA_COMPILER_LOADED
   AND NOT EXISTS "${CMAKE_PLATFORM_INFO_DIR}/CMakeCUDACompiler.cmake")
  halox_choose_host_compiler()
endif()
if(NOT CMAKE_CUDA_COMPILER)
  unset(CMAKE_CUDA_COMPILER CACHE) # Look again: a module may have been loaded since the last time.
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(NOT CMAKE_CUDA_COMPILER)
  if(NOT halox_cuda_wanted STREQUAL "AUTO")
    message(FATAL_ERROR "HALOX_CUDA is ON, but no working nvcc was found. Put the CUDA Toolkit (12 or later) on the "
                        "PATH, or configure with -DHALOX_CUDA=OFF.")
  endif()
  message(STATUS "halox: no working nvcc, so building for the CPU alone")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  include(cmake/CudaArchitectures.cmake)
  halox_default_architectures(halox_architectures)
  set(CMAKE_CUDA_ARCHITECTURES ${halox_architectures} CACHE STRING "GPU architectures, each with its PTX")
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
  set(halox_too_old "nvcc ${CMAKE_CUDA_COMPILER_VERSION} is too old for C++20; halox needs CUDA 12 or later")
  if(NOT halox_cuda_wanted STREQUAL "AUTO")
    message(FATAL_ERROR "${halox_too_old}, or -DHALOX_CUDA=OFF.")
  endif()
  message(WARNING "${halox_too_old}. Building for the CPU alone.")
  return()
endif()

# CMake before 3.25.2 does not know that nvcc has C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
find_package(CUDAToolkit REQUIRED)
if(CMAKE_CUDA_RUNTIME_LIBRARY MATCHES "^(Shared|SHARED|shared)$")
  set(HALOX_CUDA_RUNTIME CUDA::cudart)
else()
  set(HALOX_CUDA_RUNTIME CUDA::cudart_static)
endif()
set(HALOX_HAS_CUDA ON)
