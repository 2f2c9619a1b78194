#include "wire/tee/scheduling.h"

#include <sched.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SHORT_TURN_NS = 500 * 1000 // the kernel's own are from 700 µs up
};

// The kernel's struct sched_attr, which glibc has only since 2.41.
typedef struct {
    uint32_t size;
    uint32_t policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns;
    uint64_t deadline_ns;
    uint64_t period_ns;
} SchedulingAttributes;

void scheduling_use_short_slices(void) {
    SchedulingAttributes attributes = {.size = sizeof attributes,
                                       .policy = SCHED_OTHER,
                                       .nice = getpriority(PRIO_PROCESS, 0),
                                       .runtime_ns = SHORT_TURN_NS};
    if (sched_getscheduler(0) == SCHED_OTHER)
        (void)syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void scheduling_use_batch_policy(void) {
    if (sched_getscheduler(0) == SCHED_OTHER)
        (void)sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}
