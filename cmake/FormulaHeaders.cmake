# Generated kernels begin with the headers in kernels/stage/formulas/, so the program holds them as text.

function(halox_text_of variable)
  set(all "")
  foreach(name IN LISTS ARGN)
    set(path "${halox_SOURCE_DIR}/kernels/stage/formulas/${name}.hpp")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    file(READ "${path}" text)
    string(REGEX REPLACE "#(pragma once|include)[^\n]*\n" "" text "${text}")
    string(APPEND all "${text}")
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

halox_text_of(common arguments primitives arithmetic exponentials hyperbolic trigonometry error_function)
halox_text_of(cpu cpu_loops)
halox_text_of(gpu gpu_arguments gpu_memory gpu_peers gpu_loops)
halox_text_of(fused gpu_fused_patch gpu_fused_loop)
file(CONFIGURE OUTPUT generated/formula_headers.hpp @ONLY CONTENT [[
#pragma once
namespace halox::app::formula_headers {
constexpr const char* common = R"header(@common@)header";
constexpr const char* cpu = R"header(@cpu@)header";
constexpr const char* gpu = R"header(@gpu@)header";
constexpr const char* fused = R"header(@fused@)header";
}
]])
