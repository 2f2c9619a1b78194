#include "formats/common/selection.h"

Transaction *selection_next(Selection *selection, GError **error) {
    source_show_progress(selection->source, selection->doing);
    for (Transaction *next; (next = source_next(selection->source, error));
         transaction_free(next)) {
        if (!selection->chooses(selection->context, next, source_index(selection->source)))
            continue;
        selection->chosen++;
        if (next->request)
            return next;
        selection->requestless++;
    }
    return NULL;
}
