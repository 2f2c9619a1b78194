#include "analyse/schema/recent.h"

#include "core/base/words.h"
#include "model/endpoint/endpoint.h"

#include <stdlib.h>

enum {
    MOST_WRITING_ENDPOINTS = 100,
    MOST_READING_ENDPOINTS = 24
};

typedef struct {
    Between items[MOST_WRITING_ENDPOINTS + MOST_READING_ENDPOINTS];
    size_t count;
} BetweenList;

RecentCall recent_call_of(const Transaction *transaction, const Endpoint *endpoint,
                          uint64_t position, uint64_t index) {
    const Message *request = transaction->request;
    RecentCall call = {endpoint,
                       position,
                       index,
                       span_hash(transaction->capture),
                       request->first_event,
                       (transaction->response ?: request)->last_event,
                       !word_is_among(endpoint_method(request), "GET HEAD OPTIONS PROPFIND")};
    // A WebSocket opens with a GET, and writes with what the client then sends.
    for (size_t i = 0; i < transaction->message_count; i++) {
        const StreamMessage *message = &transaction->messages[i];
        if (message->from != SENDER_CLIENT || message_type_is_control(message->type))
            continue;
        if (!call.writes)
            call.first_event = message->event;
        call.last_event = MAX(call.last_event, message->event);
        call.writes = true;
    }
    call.writes &= !transaction_is_error(transaction);
    return call;
}

void recent_add(Recent *recent, RecentCall call) {
    RecentRing *ring = call.writes ? &recent->writes : &recent->reads;
    ring->calls[ring->count++ % RECENT_KEPT] = call;
}

static bool was_under_way(const RecentCall *call, const RecentCall *earlier,
                          const RecentCall *later) {
    return call->writes && call->position < earlier->position &&
           call->capture == earlier->capture && call->last_event > earlier->first_event &&
           call->first_event < later->last_event;
}

static void count_call(BetweenList *list, size_t room, const RecentCall *call) {
    Between *between = list->items;
    while (between < list->items + list->count &&
           (between->endpoint != call->endpoint || between->writes != call->writes))
        between++;
    if (between == list->items + room)
        return;
    if (between == list->items + list->count)
        list->items[list->count++] = (Between){.endpoint = call->endpoint, .writes = call->writes};
    if (between->count < MAX_BETWEEN_INDEXES)
        between->indexes[between->count] = call->index;
    between->count++;
}

// Returns how many of them began before `earlier`.
static uint64_t count_ring(BetweenList *list, size_t most, const RecentRing *ring,
                           const RecentCall *earlier, const RecentCall *later) {
    size_t room = list->count + most;
    uint64_t under_way = 0;
    for (uint64_t at = ring->count - MIN(ring->count, RECENT_KEPT); at < ring->count; at++) {
        const RecentCall *call = &ring->calls[at % RECENT_KEPT];
        bool overlaps = was_under_way(call, earlier, later);
        under_way += overlaps;
        if (overlaps || call->position > earlier->position)
            count_call(list, room, call);
    }
    return under_way;
}

static int compare_first_indexes(const void *a, const void *b) {
    uint64_t left = ((const Between *)a)->indexes[0];
    uint64_t right = ((const Between *)b)->indexes[0];
    return (left > right) - (left < right);
}

void recent_list_between(const Recent *recent, Arena *arena, const RecentCall *earlier,
                         const RecentCall *later, ChangeExample *example) {
    BetweenList list = {.count = 0};
    example->between_count =
        later->position - earlier->position - 1 +
        count_ring(&list, MOST_WRITING_ENDPOINTS, &recent->writes, earlier, later);
    count_ring(&list, MOST_READING_ENDPOINTS, &recent->reads, earlier, later);
    qsort(list.items, list.count, sizeof *list.items, compare_first_indexes);
    example->between = arena_new(arena, Between, list.count);
    memcpy(example->between, list.items, list.count * sizeof *list.items);
    example->between_endpoints = list.count;
}
