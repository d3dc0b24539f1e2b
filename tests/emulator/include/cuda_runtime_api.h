// Thrust includes this header wherever it finds one, and must not find the toolkit's.
#pragma once

#include <cuda_runtime.h>
