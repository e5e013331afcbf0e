// Catch2 2.13's implementation and main(), compiled once. 3.x ships them as a library.
#define CATCH_CONFIG_MAIN
#include "support/catch.hpp"
