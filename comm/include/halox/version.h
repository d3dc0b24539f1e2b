// halox's version, for C and C++. The build and the Python package read it from here.
#ifndef HALOX_VERSION_H
#define HALOX_VERSION_H

#define HALOX_VERSION_MAJOR 0
#define HALOX_VERSION_MINOR 2
#define HALOX_VERSION_PATCH 0

/// One number to compare, as in `#if HALOX_VERSION >= 200` for 0.2.0.
#define HALOX_VERSION (HALOX_VERSION_MAJOR * 10000 + HALOX_VERSION_MINOR * 100 + HALOX_VERSION_PATCH)

#endif
