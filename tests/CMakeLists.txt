halox_require(GTest "" google/googletest v1.14.0 BUILD_GMOCK=OFF INSTALL_GTEST=OFF)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
add_subdirectory(emulator)

function(halox_test_objects name)
  add_library(${name} OBJECT ${ARGN})
  halox_configure(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE HALOX_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PUBLIC halox_app GTest::gtest)
endfunction()

# Tests that need no launcher.
halox_test_objects(unit_objects app/formula_test.cpp app/settings_test.cpp comm/plan_test.cpp
                   emulator/strictness_test.cpp kernels/sums_test.cpp)
target_link_libraries(unit_objects PUBLIC halox_emulated_gpu)
add_executable(unit-tests)
target_link_libraries(unit-tests PRIVATE unit_objects halox_emulated GTest::gtest_main)
add_test(NAME unit COMMAND unit-tests)

# Tests that run as one MPI job: on the emulated device here, and on a real one in gpu.sh.
halox_test_objects(job_objects support/ranks.cpp support/solve.cpp app/cases_test.cpp app/same_bits_test.cpp
                   comm/ghosts_test.cpp)
add_executable(job-tests-emulated)
target_link_libraries(job-tests-emulated PRIVATE job_objects halox_emulated)
add_dependencies(job-tests-emulated halox-emulated-trial)
add_executable(job-tests)
target_link_libraries(job-tests PRIVATE job_objects halox_app halox)
add_dependencies(job-tests halox-trial)

add_executable(device-copy bench/device_copy.cpp)
halox_configure(device-copy)
target_link_libraries(device-copy PRIVATE halox)

add_executable(textbook bench/textbook.cpp)
halox_configure(textbook)
target_compile_options(textbook PRIVATE -O3 -ffp-contract=fast $<$<NOT:$<BOOL:${CMAKE_CROSSCOMPILING}>>:-march=native>)
target_link_libraries(textbook PRIVATE MPI::MPI_CXX)

set(launch "${CMAKE_CURRENT_SOURCE_DIR}/support/launch.sh")
set(environment "HALOX_MPIEXEC=${MPIEXEC_EXECUTABLE}" "HALOX_BUILD=${PROJECT_BINARY_DIR}")

# halox_job_test(NAME FILTER [VARIABLE=VALUE...])
function(halox_job_test name filter)
  add_test(NAME ${name} COMMAND "${launch}" -n 8 $<TARGET_FILE:job-tests-emulated> --gtest_filter=${filter})
  set(variables ${environment} HALOX_TEST_RANKS=8 HALOX_TRIAL=$<TARGET_FILE:halox-emulated-trial> ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${variables}" TIMEOUT 900)
endfunction()

halox_job_test(solver "-Exchange/*:*SameBits*" HALOX_EMULATED_MPI=aware)
foreach(streams deferred eager)
  set(schedule HALOX_EMULATED_MPI=aware HALOX_EMULATED_STREAMS=${streams})
  halox_job_test(exchange.${streams} "Exchange/*" ${schedule})
  halox_job_test(same_bits.${streams} "*SameBits*" ${schedule})
endforeach()

# Tests that use the programs as a user would.
file(GLOB scripts CONFIGURE_DEPENDS cli/test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REPLACE "test_" "cli." name ${name})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B "${script}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
endforeach()
