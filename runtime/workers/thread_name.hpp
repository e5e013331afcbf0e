// Names for `top` and debuggers.
#pragma once

#include <pthread.h>

namespace troupe::workers {

/// `name` has at most 15 characters.
inline void name_this_thread(const char* name) { pthread_setname_np(pthread_self(), name); }

}  // namespace troupe::workers
