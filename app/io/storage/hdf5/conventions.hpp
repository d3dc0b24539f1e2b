// What the attributes of NetCDF, h5py and MATLAB say about a dataset.
#pragma once

#include "app/io/datasets/stored_dataset.hpp"
#include "app/io/storage/hdf5/handles.hpp"

namespace halox::app::hdf5 {

/// Throws Hdf5Error or DatasetFault.
DatasetDescription describe(hid_t file, hid_t dataset);

/// Whether the writer chose what cells that it never wrote should read as.
bool has_own_fill_value(hid_t dataset);

}  // namespace halox::app::hdf5
