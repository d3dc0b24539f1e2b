# nvcc's -O is for host code alone, which here only launches kernels. That is a sixth of its time at -O3.
string(REPLACE -O3 -O1 CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

# halox_add_kernels(NAME FOLDER...) makes the objects of some folders: their own sources, cpu/, and cuda/ or what takes
# its place.
function(halox_add_kernels name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  list(TRANSFORM ARGN APPEND /*.cu OUTPUT_VARIABLE cuda_patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX "_simd.cpp$")
  if(HALOX_HAS_CUDA)
    list(FILTER sources EXCLUDE REGEX "/without_cuda.cpp$")
    file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS ${cuda_patterns})
  endif()
  # nvcc reads its own headers once for each architecture, which takes longer than a small source does.
  if(HALOX_HAS_CUDA AND HALOX_UNITY)
    list(TRANSFORM cuda_sources REPLACE "^.+$" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
    list(JOIN includes "" includes)
    set(cuda_sources "${CMAKE_CURRENT_BINARY_DIR}/${name}.cu")
    file(CONFIGURE OUTPUT "${cuda_sources}" CONTENT "${includes}")
  endif()
  add_library(${name} OBJECT ${sources} ${cuda_sources})
  halox_configure(${name})
  halox_compile_by_folder(${name} "stage|linear" "runtime")
  target_link_libraries(${name} PRIVATE OpenMP::OpenMP_CXX)
  if(HALOX_HAS_CUDA)
    if(HALOX_WERROR) # The driver would reserve it for every thread that the GPU can hold.
      target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-local-memory-usage>)
    endif()
    set_source_files_properties(${cuda_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    halox_forbid_host_calls(${name} ${cuda_sources})
  endif()
endfunction()

halox_add_kernels(halox_runtime runtime)
set_target_properties(halox_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)

# The rest is the program's alone.
if(NOT HALOX_PROGRAM AND NOT HALOX_TESTS)
  return()
endif()
halox_add_kernels(halox_stencil stage linear reduce grid)
halox_add_kernels(halox_sample sample)
set(objects $<TARGET_OBJECTS:halox_stencil> $<TARGET_OBJECTS:halox_sample>)

set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
  set(avx2_flags -mavx2 -mfma -mno-avx512f)
  set(avx512_flags -mavx512f -mavx512dq -mfma)
endif()
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS *_simd.cpp)
foreach(set IN LISTS instruction_sets)
  add_library(halox_${set} OBJECT ${simd_sources})
  halox_configure(halox_${set})
  target_link_libraries(halox_${set} PRIVATE OpenMP::OpenMP_CXX)
  target_compile_definitions(halox_${set} PRIVATE HALOX_INSTRUCTION_SET=${set})
  # The loops are unrolled by hand; -O3 would only clone them. Without optimisation nothing would be inlined, and
  # the linker could take a shared function from the wrong instruction set.
  target_compile_options(halox_${set} PRIVATE ${${set}_flags} -O2 -fno-math-errno -fno-trapping-math)
  halox_sanitize_lightly(halox_${set})
  list(APPEND objects $<TARGET_OBJECTS:halox_${set}>)
endforeach()
# An x86 CPU without AVX2 emulates each fused multiply-add, which then takes most of the time, so the evaluator serves it.
# The tests keep these kernels, since other CPUs use them.
if(avx2 IN_LIST instruction_sets AND NOT HALOX_TESTS)
  target_compile_definitions(halox_baseline PRIVATE HALOX_NO_PREBUILT_STENCILS)
endif()
set(HALOX_STENCIL_OBJECTS ${objects} PARENT_SCOPE)
