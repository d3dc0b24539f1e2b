# halox_add_kernels(NAME FOLDER) makes the objects of runtime/ or stencil/: its own sources, cpu/, and cuda/ or what
# takes its place.
function(halox_add_kernels name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/cpu/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/vector_kernels.cpp$")
  if(HALOX_HAS_CUDA)
    list(FILTER sources EXCLUDE REGEX "/without_cuda.cpp$")
    file(GLOB cuda_sources CONFIGURE_DEPENDS ${folder}/cuda/*.cu)
  endif()
  add_library(${name} OBJECT ${sources} ${cuda_sources})
  halox_configure(${name})
  target_link_libraries(${name} PRIVATE OpenMP::OpenMP_CXX)
  if(HALOX_HAS_CUDA)
    if(HALOX_WERROR) # The driver would reserve it for every thread that the GPU can hold.
      target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-local-memory-usage>)
    endif()
    halox_forbid_host_calls(${name} ${cuda_sources})
    target_compile_definitions(${name}_ptx PRIVATE HALOX_NO_INDEX3_OVERLOAD) # halox itself must not need it.
  endif()
endfunction()

halox_add_kernels(halox_runtime runtime)
set_target_properties(halox_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)

# The rest is the program's alone.
if(NOT HALOX_PROGRAM AND NOT HALOX_TESTS)
  return()
endif()
halox_add_kernels(halox_stencil stencil)
set(objects $<TARGET_OBJECTS:halox_stencil>)

set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
  set(avx2_flags -mavx2 -mfma -mno-avx512f)
  set(avx512_flags -mavx512f -mavx512dq -mfma)
endif()
foreach(set IN LISTS instruction_sets)
  add_library(halox_${set} OBJECT stencil/cpu/vector_kernels.cpp)
  halox_configure(halox_${set})
  target_link_libraries(halox_${set} PRIVATE OpenMP::OpenMP_CXX)
  target_compile_definitions(halox_${set} PRIVATE HALOX_INSTRUCTION_SET=${set})
  # The loops are unrolled by hand; -O3 would only clone them. Without optimisation nothing would be inlined, and
  # the linker could take a shared function from the wrong instruction set.
  target_compile_options(halox_${set} PRIVATE ${${set}_flags} -O2 -fno-math-errno -fno-trapping-math)
  halox_sanitize_lightly(halox_${set})
  list(APPEND objects $<TARGET_OBJECTS:halox_${set}>)
endforeach()
set(HALOX_STENCIL_OBJECTS ${objects} PARENT_SCOPE)
