# A project of its own, for an installed halox. With -DON_EMULATOR=ON it runs without a GPU.
cmake_minimum_required(VERSION 3.22)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75)
endif()
project(lattice_boltzmann LANGUAGES CXX CUDA)
find_package(halox REQUIRED)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20) # CMake before 3.25.2 does not know these.
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)

add_executable(lattice_boltzmann lattice_boltzmann.cu)
set_target_properties(lattice_boltzmann PROPERTIES CUDA_STANDARD 20)
target_compile_options(lattice_boltzmann PRIVATE --expt-relaxed-constexpr)
if(ON_EMULATOR)
  halox_link_emulator(lattice_boltzmann)
else()
  target_link_libraries(lattice_boltzmann PRIVATE halox::halox)
endif()
