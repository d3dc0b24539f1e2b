# A CUDA runtime that executes the PTX in nvcc's objects, a driver over it, and a layer over MPI. Without nvcc only the
# layer is of use, for its faults.

file(GLOB sources CONFIGURE_DEPENDS ptx/*.cpp ptx/instructions/*.cpp)
add_library(emulator_ptx OBJECT ${sources})
halox_configure(emulator_ptx)
halox_compile_by_folder(emulator_ptx)
halox_sanitize_lightly(emulator_ptx)
# An instruction is a loop over 32 lanes, which wants this machine's widest vectors.
target_compile_options(emulator_ptx PRIVATE -O3 -fno-math-errno -fno-trapping-math
                       $<$<NOT:$<BOOL:${CMAKE_CROSSCOMPILING}>>:-march=native>)
target_link_libraries(emulator_ptx PUBLIC fmt::fmt)

file(GLOB sources CONFIGURE_DEPENDS *.cpp mpi/*.cpp)
if(HALOX_HAS_CUDA)
  file(GLOB runtime CONFIGURE_DEPENDS runtime/*.cpp)
endif()
add_library(emulator OBJECT ${sources} ${runtime})
halox_configure(emulator)
halox_compile_by_folder(emulator)
halox_compile_quickly(emulator)
target_include_directories(emulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(emulator PUBLIC MPI::MPI_CXX PRIVATE nlohmann_json::nlohmann_json)

if(HALOX_HAS_CUDA)
  # It calls the emulator in the program that loads it.
  add_library(nccl-emulated MODULE nccl/nccl.cpp)
  halox_configure(nccl-emulated)
  halox_compile_quickly(nccl-emulated)
  # Like the real NCCL, it has names of its own for the C types that halox calls it with.
  target_compile_options(nccl-emulated PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
  target_include_directories(nccl-emulated SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(emulator PRIVATE HALOX_EMULATED_NCCL="$<TARGET_FILE:nccl-emulated>")

  # So does the driver, which tests/on_mpi.sh puts on the library path. UCX loads NVML with it.
  file(GLOB sources CONFIGURE_DEPENDS driver/*.cpp)
  add_library(driver-emulated SHARED ${sources})
  halox_compile_by_folder(driver-emulated)
  target_include_directories(driver-emulated SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  # MPI unloads its modules while the runtime still allocates through the driver.
  target_link_options(driver-emulated PRIVATE LINKER:-z,nodelete)
  add_library(nvml-emulated SHARED nvml/nvml.cpp)
  add_dependencies(driver-emulated nvml-emulated)
  set_target_properties(driver-emulated PROPERTIES OUTPUT_NAME cuda)
  set_target_properties(nvml-emulated PROPERTIES OUTPUT_NAME nvidia-ml)
  foreach(library driver-emulated nvml-emulated)
    halox_configure(${library})
    target_compile_options(${library} PRIVATE -O0) # UCX can patch only a plain prologue.
    set_target_properties(${library} PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/driver")
  endforeach()
endif()

# halox_add_emulated(NAME [SOURCE...]) makes a program from the library's own objects, with the emulator in the place
# of libcudart. A CUDA call that the emulator lacks is thus an undefined symbol.
function(halox_add_emulated name)
  get_target_property(library_objects halox SOURCES)
  add_executable(${name} ${ARGN} ${library_objects})
  target_link_libraries(${name} PRIVATE emulator emulator_ptx OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None ENABLE_EXPORTS ON)
  if(HALOX_HAS_CUDA)
    add_dependencies(${name} nccl-emulated driver-emulated)
  endif()
endfunction()

# The same as a stand-in for libhalox.so, which also offers its callers the CUDA runtime.
if(HALOX_HAS_CUDA)
  get_target_property(library_objects halox SOURCES)
  get_target_property(soversion halox_shared SOVERSION)
  add_library(halox_emulated_shared SHARED ${library_objects})
  target_link_libraries(halox_emulated_shared PRIVATE emulator emulator_ptx OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
  set_target_properties(halox_emulated_shared PROPERTIES LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None OUTPUT_NAME halox
                        SOVERSION ${soversion} LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/emulated")
  add_dependencies(halox_emulated_shared nccl-emulated halox-emulated-trial)
endif()
foreach(part emulator emulator_ptx)
  set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${part} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-fno-semantic-interposition>)
endforeach()

halox_add_emulated(halox-emulated-trial $<TARGET_OBJECTS:halox_trial_main>)

# For users' own programs. It has a name of its own, so that no search path can bring the real library in its place.
if(HALOX_HAS_CUDA AND PROJECT_IS_TOP_LEVEL)
  add_library(halox_emulator SHARED ${library_objects})
  target_link_libraries(halox_emulator PRIVATE emulator emulator_ptx OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
  set_target_properties(halox_emulator PROPERTIES LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None SOVERSION ${soversion})
  set_target_properties(halox_emulator halox-emulated-trial PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS halox_emulator halox-emulated-trial nccl-emulated DESTINATION "${CMAKE_INSTALL_LIBDIR}/halox/emulated")
endif()
if(NOT HALOX_TESTS)
  return()
endif()

halox_add_emulated(halox-emulated $<TARGET_OBJECTS:halox_main>)
target_link_libraries(halox-emulated PRIVATE halox_app)
add_dependencies(halox-emulated halox-emulated-trial)

set(gray_scott "${PROJECT_SOURCE_DIR}/app/examples/gray_scott/gray_scott.cpp")
halox_add_emulated(gray_scott-emulated "${gray_scott}")
halox_configure(gray_scott-emulated)
if(HALOX_HAS_CUDA)
  set_source_files_properties("${gray_scott}" PROPERTIES LANGUAGE CUDA COMPILE_DEFINITIONS WITH_CUDA)
  set_target_properties(gray_scott-emulated PROPERTIES CUDA_ARCHITECTURES ${HALOX_OLDEST_PTX})
  halox_forbid_host_calls(gray_scott-emulated "${gray_scott}")
  target_link_libraries(gray_scott-emulated_ptx PRIVATE MPI::MPI_CXX)
endif()

# The programs with Thrust: an example, and each lesson as it is and without the line that holds its wait. The sanitizers would add nothing to the emulator's checks.
if(HALOX_HAS_CUDA AND NOT HALOX_SANITIZE)
  set_target_properties(lessons PROPERTIES EXCLUDE_FROM_ALL OFF)
  halox_add_lesson_objects(lattice_boltzmann_objects "${PROJECT_SOURCE_DIR}/app/examples/lattice_boltzmann/lattice_boltzmann.cu")
  set_target_properties(lattice_boltzmann_objects PROPERTIES CUDA_ARCHITECTURES ${HALOX_OLDEST_PTX})
  halox_add_emulated(lattice_boltzmann-emulated $<TARGET_OBJECTS:lattice_boltzmann_objects>)
  foreach(lesson 1_staging 2_cuda_aware 3_window 4_overlap)
    set(source "${PROJECT_SOURCE_DIR}/app/examples/lessons/${lesson}.cu")
    add_custom_command(OUTPUT ${lesson}-no-wait.cu COMMAND sed "/The wait:/d" "${source}" > ${lesson}-no-wait.cu
                       DEPENDS "${source}" VERBATIM)
    halox_add_lesson_objects(lesson_${lesson}-no-wait_objects "${CMAKE_CURRENT_BINARY_DIR}/${lesson}-no-wait.cu")
    set_target_properties(lesson_${lesson}-no-wait_objects PROPERTIES CUDA_ARCHITECTURES ${HALOX_OLDEST_PTX})
    foreach(name lesson_${lesson} lesson_${lesson}-no-wait)
      halox_add_emulated(${name}-emulated $<TARGET_OBJECTS:${name}_objects>)
    endforeach()
  endforeach()
endif()
