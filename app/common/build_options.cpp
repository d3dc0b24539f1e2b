#include "app/common/build_options.hpp"

namespace halox::app {

std::string why_no_hdf5() {
#ifdef HALOX_HAS_HDF5
  return "";
#else
  return "this halox was built without HDF5; install a parallel HDF5 for this MPI and configure with -DHALOX_HDF5=ON";
#endif
}

std::string why_no_png() {
#ifdef HALOX_HAS_PNG
  return "";
#else
  return "this halox was built without libpng; install it and configure with -DHALOX_PNG=ON";
#endif
}

}  // namespace halox::app
