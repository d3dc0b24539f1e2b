# Only the folders that loop over cells repay the optimiser's time.
file(GLOB_RECURSE per_cell CONFIGURE_DEPENDS expression/*.cpp model/*.cpp solver/*.cpp validate/*.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS codegen/*.cpp commands/check.cpp commands/compile.cpp common/*.cpp machine/*.cpp
     driver/*.cpp input/*.cpp io/*.cpp job/*.cpp)
if(HALOX_HAS_HDF5)
  list(FILTER sources EXCLUDE REGEX "/without_hdf5.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/storage/hdf5/")
endif()
add_library(halox_numerics OBJECT ${per_cell})
add_library(halox_app STATIC ${sources} $<TARGET_OBJECTS:halox_numerics> ${HALOX_STENCIL_OBJECTS})
set(commit_source "${CMAKE_CURRENT_BINARY_DIR}/generated/commit.cpp")
add_custom_target(halox_commit BYPRODUCTS "${commit_source}" VERBATIM
                  COMMAND "${CMAKE_COMMAND}" "-DROOT=${halox_SOURCE_DIR}" "-DOUTPUT=${commit_source}"
                          -P "${halox_SOURCE_DIR}/cmake/WriteCommit.cmake")
add_library(halox_main OBJECT commands/main.cpp "${commit_source}")
add_dependencies(halox_main halox_commit)
foreach(target halox_numerics halox_app halox_main)
  halox_configure(${target})
  halox_compile_by_folder(${target} "machine|driver|commands" "io" "input|job|common" "solver"
                          "model|expression|validate")
  target_compile_definitions(${target} PRIVATE HALOX_VERSION_TEXT="${PROJECT_VERSION}"
                                               HALOX_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
  target_link_libraries(${target} PUBLIC MPI::MPI_CXX OpenMP::OpenMP_CXX fmt::fmt nlohmann_json::nlohmann_json)
endforeach()
halox_compile_quickly(halox_app)
target_compile_options(halox_main PRIVATE -O0) # It only reads the flags, and CLI11 is slow to optimise.
# GCC's two flags change no value. They let it vectorise loops of unknown length, and those that hold a choice.
target_compile_options(halox_numerics PRIVATE $<$<NOT:$<CONFIG:Debug>>:${HALOX_PER_CELL_FLAG}>
                       $<$<CXX_COMPILER_ID:GNU>:-fno-trapping-math -ftree-vectorize>)
# `omp simd` is a hint, which no compiler can follow under a sanitizer.
target_compile_options(halox_numerics PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)

target_link_libraries(halox_app PRIVATE Threads::Threads yaml-cpp::yaml-cpp ${CMAKE_DL_LIBS})
include(../cmake/FormulaHeaders.cmake)
target_include_directories(halox_app SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
set_property(SOURCE codegen/nvrtc.cpp APPEND PROPERTY COMPILE_DEFINITIONS
             HALOX_CUDA_MAJOR=$<IF:$<BOOL:${HALOX_HAS_CUDA}>,${CUDAToolkit_VERSION_MAJOR},0>
             HALOX_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
if(HALOX_HAS_HDF5)
  set_property(SOURCE common/build_options.cpp APPEND PROPERTY COMPILE_DEFINITIONS HALOX_HAS_HDF5)
  target_include_directories(halox_app SYSTEM PRIVATE ${HDF5_C_INCLUDE_DIRS})
  target_link_libraries(halox_app PRIVATE ${HDF5_C_LIBRARIES})
endif()
if(HALOX_HAS_PNG)
  set_property(SOURCE common/build_options.cpp io/storage/picture.cpp APPEND PROPERTY COMPILE_DEFINITIONS HALOX_HAS_PNG)
  target_link_libraries(halox_app PRIVATE PNG::PNG)
endif()
set_property(SOURCE machine/doctor/probe.cpp APPEND PROPERTY COMPILE_DEFINITIONS HALOX_MPIEXEC="${MPIEXEC_EXECUTABLE}")
target_link_libraries(halox_main PRIVATE CLI11::CLI11)

add_executable(halox_program $<TARGET_OBJECTS:halox_main>)
set_target_properties(halox_program PROPERTIES OUTPUT_NAME halox)
target_link_libraries(halox_program PRIVATE halox_app halox)
add_dependencies(halox_program halox-trial)

add_subdirectory(examples)
