// The whole public interface.
#pragma once

#include "halox/box.hpp"
#include "halox/decomposition.hpp"
#include "halox/error.hpp"
#include "halox/exchange.hpp"
#include "halox/fields.hpp"
#include "halox/prepare.hpp"
#include "halox/view.hpp"
