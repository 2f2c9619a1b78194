// pcap and pcapng: frames to segments, and reassembly's events to the capture.
#pragma once

#include "formats/common/importer.h"

// Calls importer_begin unless it fails, and leaves the capture to be finished.
bool import_pcap(Importer *importer, GError **error);
