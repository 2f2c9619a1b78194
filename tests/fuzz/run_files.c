// Stands in for libFuzzer's main: gives the target each file that is named.
#include "fuzz.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        g_autofree char *content = NULL;
        gsize size = 0;
        g_printerr("%s\n", argv[i]);
        if (!g_file_get_contents(argv[i], &content, &size, NULL))
            return 1;
        g_autofree char *input = exact_copy((Span){content, size});
        LLVMFuzzerTestOneInput((const uint8_t *)input, size);
    }
    // Without any input, nothing was tested.
    return argc < 2;
}
