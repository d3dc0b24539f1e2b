# A project of its own. It uses an installed halox, or with -DHALOX_REPOSITORY=URL builds one from git.
cmake_minimum_required(VERSION 3.22)
project(gray_scott LANGUAGES CXX)

if(HALOX_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(halox GIT_REPOSITORY "${HALOX_REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(halox)
else()
  find_package(halox REQUIRED)
endif()

add_executable(gray_scott gray_scott.cpp)
target_link_libraries(gray_scott PRIVATE halox::halox)

if(HALOX_HAS_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75 80 90)
    if(CUDAToolkit_VERSION VERSION_LESS 13) # The last that knows the V100 is 12.
      list(PREPEND CMAKE_CUDA_ARCHITECTURES 70)
    endif()
  endif()
  enable_language(CUDA)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20) # CMake before 3.25.2 does not know these.
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set_target_properties(gray_scott PROPERTIES CUDA_STANDARD 20 CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
  set_source_files_properties(gray_scott.cpp PROPERTIES LANGUAGE CUDA COMPILE_OPTIONS --expt-relaxed-constexpr)
  target_compile_definitions(gray_scott PRIVATE WITH_CUDA)
endif()
