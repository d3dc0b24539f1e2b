# The product's CUDA sources, compiled as C++ against the stand-in.

find_package(CUDAToolkit QUIET) # Its Thrust will do, even in a build without CUDA.
find_path(HALOX_THRUST_INCLUDE thrust/transform_reduce.h HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl)
if(HALOX_THRUST_INCLUDE)
  set(thrust_includes "${HALOX_THRUST_INCLUDE}")
else()
  halox_require(thrust_source "" NVIDIA/thrust 1.17.2 HEADERS_ONLY=ON)
  set(thrust_includes "${halox_thrust_source}")
endif()

set_source_files_properties(${HALOX_CUDA_SOURCES} PROPERTIES LANGUAGE CXX)
add_library(halox_emulated_gpu OBJECT ${HALOX_CUDA_SOURCES} devices.cpp launch.cpp memory.cpp mpi_layer.cpp
                                      rank_faults.cpp streams.cpp)
halox_configure(halox_emulated_gpu)
halox_sanitize_lightly(halox_emulated_gpu)
target_include_directories(halox_emulated_gpu BEFORE PUBLIC include)
target_include_directories(halox_emulated_gpu SYSTEM PRIVATE ${thrust_includes})
target_compile_definitions(halox_emulated_gpu PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
target_compile_options(halox_emulated_gpu PUBLIC -Wno-unknown-pragmas PRIVATE -O2 -fno-strict-aliasing)
target_link_libraries(halox_emulated_gpu PUBLIC MPI::MPI_CXX OpenMP::OpenMP_CXX)

# Objects rather than an archive: the MPI layer must be linked though nothing refers to it.
add_library(halox_emulated INTERFACE)
target_sources(halox_emulated INTERFACE $<TARGET_OBJECTS:halox_comm> ${HALOX_CPU_OBJECTS} $<TARGET_OBJECTS:halox_emulated_gpu>)
target_link_libraries(halox_emulated INTERFACE halox_emulated_gpu)

add_executable(halox-emulated-trial $<TARGET_OBJECTS:halox_trial_main>)
target_link_libraries(halox-emulated-trial PRIVATE halox_emulated)
add_executable(halox-emulated $<TARGET_OBJECTS:halox_main>)
target_link_libraries(halox-emulated PRIVATE halox_app halox_emulated)
add_dependencies(halox-emulated halox-emulated-trial)

add_executable(device_ring-emulated "${PROJECT_SOURCE_DIR}/app/examples/device_ring.cpp")
halox_configure(device_ring-emulated)
target_link_libraries(device_ring-emulated PRIVATE halox_emulated)

add_executable(gray_scott-emulated "${PROJECT_SOURCE_DIR}/app/examples/gray_scott/gray_scott.cpp")
halox_configure(gray_scott-emulated)
target_compile_definitions(gray_scott-emulated PRIVATE WITH_CUDA)
target_link_libraries(gray_scott-emulated PRIVATE halox_emulated)
