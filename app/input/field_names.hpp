// What a field may be called, and how files spell that.
#pragma once

#include <string>

namespace halox::app {

/// One short line of text that XML can hold.
bool is_field_name(const std::string& name);

/// A field's name with what is special in paths, HDF5 or XDMF written as %XX, so that it stays one plain name.
std::string stored_name(const std::string& field);

bool fits_in_a_picture_name(const std::string& field);

}  // namespace halox::app
