// The orders in which a capture's transactions can be read.
#pragma once

typedef enum {
    RECONSTRUCT_BY_START,  // in the order in which the requests began
    RECONSTRUCT_BY_FINISH, // each as soon as it is whole, which holds nothing back
    // Follows a growing capture. A transaction comes as soon as its response ends, so `keep_alive`
    // and `closed_by` may not be known yet.
    RECONSTRUCT_LIVE
} ReconstructOrder;
