add_library(halox_kernels OBJECT layout.cpp stencil.cpp cpu/backend.cpp cpu/copy_list.cpp cpu/device.cpp
                                 cpu/dispatch.cpp cpu/wavefront.cpp)
set(targets halox_kernels)

set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
  set(avx2_flags -mavx2 -mfma -mno-avx512f)
  set(avx512_flags -mavx512f -mavx512dq -mfma)
endif()
foreach(set IN LISTS instruction_sets)
  add_library(halox_${set} OBJECT cpu/vector_kernels.cpp)
  target_compile_definitions(halox_${set} PRIVATE HALOX_INSTRUCTION_SET=${set})
  # The loops are unrolled by hand; -O3 would only clone them. Without optimisation nothing would be inlined, and
  # the linker could take a shared function from the wrong instruction set.
  target_compile_options(halox_${set} PRIVATE ${${set}_flags} -O2)
  halox_sanitize_lightly(halox_${set})
  list(APPEND targets halox_${set})
endforeach()

foreach(target IN LISTS targets)
  halox_configure(${target})
  target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  list(APPEND objects $<TARGET_OBJECTS:${target}>)
endforeach()
set(HALOX_CPU_OBJECTS ${objects} PARENT_SCOPE)

if(HALOX_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cu)
  add_library(halox_gpu OBJECT ${cuda_sources})
  if(HALOX_WERROR) # The driver would reserve it for every thread that the GPU can hold.
    target_compile_options(halox_gpu PRIVATE -Xptxas=--warn-on-local-memory-usage)
  endif()
  halox_forbid_host_calls(halox_gpu ${cuda_sources})
  target_compile_definitions(halox_gpu_ptx PRIVATE HALOX_NO_INDEX3_OVERLOAD) # halox itself must not need it.
else()
  add_library(halox_gpu OBJECT without_cuda.cpp)
endif()
halox_configure(halox_gpu)
set_target_properties(halox_gpu PROPERTIES POSITION_INDEPENDENT_CODE ON)
