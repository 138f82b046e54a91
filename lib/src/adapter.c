#include "wayfar/adapter.h"

#include "streamer.h"
#include "support/list.h"

#include <stdatomic.h>

typedef struct load load;

struct wf_job {
    load *load;
    void *content;
    int64_t bytes;
    bool delivered;
};

struct load {
    wf_adapter *adapter;
    load *next_finished;
    list_link link;
    wf_ticket ticket;
    wf_cell cell;
    bool active;
    atomic_bool cancelled;
    atomic_int unanswered;
    wf_job jobs[];
};

struct wf_adapter {
    wf_streamer *streamer;
    allocator *memory;
    wf_filler fillers[WF_MAX_FILLERS];
    int32_t count;
    list loads;
    load **by_ticket; // by a ticket's slot, which is free again once the ticket has ended
    int32_t capacity;
    _Atomic(load *) finished; // workers push; the update takes the whole stack
};

static size_t load_bytes(const wf_adapter *a) {
    return sizeof(load) + (size_t)a->count * sizeof(wf_job);
}

static int32_t slot_of(wf_ticket ticket) {
    return (int32_t)(uint32_t)ticket.id;
}

wf_status wf_adapter_create(wf_streamer *s, const wf_filler *fillers, int32_t count, wf_adapter **adapter) {
    if (count < 1 || count > WF_MAX_FILLERS) return WF_INVALID;
    for (int32_t i = 0; i < count; i++)
        if (!fillers[i].load) return WF_INVALID;
    wf_adapter *a = wfi_allocate(wfi_streamer_allocator(s), sizeof(wf_adapter));
    if (!a) return WF_OUT_OF_MEMORY;
    a->streamer = s;
    a->memory = wfi_streamer_allocator(s);
    a->count = count;
    for (int32_t i = 0; i < count; i++) a->fillers[i] = fillers[i];
    list_init(&a->loads);
    atomic_init(&a->finished, NULL);
    *adapter = a;
    return WF_OK;
}

bool wf_job_cancelled(const wf_job *job) {
    return atomic_load(&job->load->cancelled);
}

void wf_job_finish(wf_job *job, wf_status result, void *loaded, int64_t bytes) {
    load *l = job->load;
    *job = (wf_job){l, loaded, bytes, result == WF_OK};
    if (atomic_fetch_sub(&l->unanswered, 1) > 1) return;
    wf_adapter *a = l->adapter;
    load *top = atomic_load(&a->finished);
    do {
        l->next_finished = top;
    } while (!atomic_compare_exchange_weak(&a->finished, &top, l));
}

// Fillers leave in the opposite order to that in which they came.
static void set_active(wf_adapter *a, load *l, bool active) {
    if (l->active == active) return;
    l->active = active;
    for (int32_t i = 0; i < a->count; i++) {
        int32_t at = active ? i : a->count - 1 - i;
        const wf_filler *filler = &a->fillers[at];
        void (*call)(void *, wf_cell, void *) = active ? filler->activate : filler->deactivate;
        if (call) call(filler->user, l->cell, l->jobs[at].content);
    }
}

static void unload(wf_adapter *a, load *l) {
    set_active(a, l, false);
    for (int32_t i = a->count; i-- > 0;)
        if (l->jobs[i].delivered && a->fillers[i].unload)
            a->fillers[i].unload(a->fillers[i].user, l->cell, l->jobs[i].content);
    list_remove(&l->link);
    wfi_release(a->memory, l, load_bytes(a));
}

static void deliver(wf_adapter *a, load *l) {
    bool whole = true;
    uint64_t bytes = 0;
    for (int32_t i = 0; i < a->count; i++) {
        whole &= l->jobs[i].delivered;
        bytes += (uint64_t)l->jobs[i].bytes;
    }
    if (whole && wf_load_done(a->streamer, l->ticket, WF_OK, (int64_t)bytes) == WF_OK) return;
    wf_load_done(a->streamer, l->ticket, WF_FAILED, 0);
    if (a->by_ticket[slot_of(l->ticket)] == l) a->by_ticket[slot_of(l->ticket)] = NULL;
    unload(a, l);
}

static void deliver_finished(wf_adapter *a) {
    for (load *l = atomic_exchange(&a->finished, NULL), *next; l; l = next) {
        next = l->next_finished;
        deliver(a, l);
    }
}

static void start(wf_adapter *a, const wf_command *command) {
    load **table =
        wfi_grow(a->memory, a->by_ticket, &a->capacity, slot_of(command->ticket) + 1, sizeof(load *));
    if (table) a->by_ticket = table;
    load *l = table ? wfi_allocate(a->memory, load_bytes(a)) : NULL;
    if (!l) {
        wf_load_done(a->streamer, command->ticket, WF_FAILED, 0);
        return;
    }
    l->adapter = a;
    l->ticket = command->ticket;
    l->cell = command->cell;
    atomic_init(&l->cancelled, false);
    atomic_init(&l->unanswered, a->count);
    list_move(&a->loads, &l->link);
    table[slot_of(l->ticket)] = l;
    for (int32_t i = 0; i < a->count; i++) {
        l->jobs[i].load = l;
        a->fillers[i].load(a->fillers[i].user, l->cell, &l->jobs[i]);
    }
}

static void perform(wf_adapter *a, const wf_command *command) {
    if (command->kind == WF_LOAD) {
        start(a, command);
        return;
    }
    // A load that was answered just after it was cancelled is gone already.
    load *l = a->by_ticket[slot_of(command->ticket)];
    if (!l) return;
    if (command->kind == WF_SHOW || command->kind == WF_HIDE) set_active(a, l, command->kind == WF_SHOW);
    if (command->kind == WF_CANCEL) atomic_store(&l->cancelled, true);
    if (command->kind == WF_UNLOAD) unload(a, l);
}

wf_status wf_adapter_update(wf_adapter *a, int64_t now_ns) {
    deliver_finished(a);
    wf_status status = wf_tick(a->streamer, now_ns);
    for (wf_command command; wf_next(a->streamer, &command);) {
        perform(a, &command);
        // What was in memory all along is delivered in the frame that asked for it.
        if (command.kind == WF_LOAD) deliver_finished(a);
    }
    return status;
}

void wf_adapter_destroy(wf_adapter *a) {
    if (!a) return;
    LIST_EACH (link, &a->loads) unload(a, LIST_ITEM(link, load, link));
    wfi_release(a->memory, a->by_ticket, (size_t)a->capacity * sizeof(load *));
    wfi_release(a->memory, a, sizeof(wf_adapter));
}
