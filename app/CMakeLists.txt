halox_require_program_libraries()

file(GLOB sources CONFIGURE_DEPENDS words.cpp bench/*.cpp commands/*.cpp doctor/*.cpp equations/*.cpp input/*.cpp job/*.cpp output/*.cpp
                                    solver/*.cpp validate/*.cpp)
add_library(halox_app STATIC ${sources})
add_library(halox_main OBJECT main.cpp)
foreach(target halox_app halox_main)
  halox_configure(${target})
  target_compile_definitions(${target} PRIVATE HALOX_VERSION="${PROJECT_VERSION}"
                                               HALOX_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
endforeach()
target_compile_options(halox_app PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2>)
halox_compile_quickly(halox_main)
target_link_libraries(halox_app PUBLIC MPI::MPI_CXX OpenMP::OpenMP_CXX fmt::fmt nlohmann_json::nlohmann_json
                                PRIVATE Threads::Threads yaml-cpp::yaml-cpp muparser)
target_link_libraries(halox_main PRIVATE halox_app CLI11::CLI11)

add_executable(halox_program $<TARGET_OBJECTS:halox_main>)
set_target_properties(halox_program PROPERTIES OUTPUT_NAME halox)
target_link_libraries(halox_program PRIVATE halox_app halox)
add_dependencies(halox_program halox-trial)

set_source_files_properties(doctor/examination.cpp PROPERTIES COMPILE_DEFINITIONS HALOX_MPIEXEC="${MPIEXEC_EXECUTABLE}")
add_subdirectory(examples)
