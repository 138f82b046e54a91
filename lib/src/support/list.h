// Intrusive circular lists. Moving an item between lists cannot fail, so no state change needs memory.
#ifndef WFI_LIST_H
#define WFI_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct list list;

typedef struct list_link {
    struct list_link *next, *previous;
    list *owner; // NULL while in no list
} list_link;

struct list {
    list_link ends;
    int32_t count;
};

#define LIST_ITEM(link, type, member) ((type *)(void *)((char *)(link)-offsetof(type, member)))
#define LIST_FIRST(l, type, member) LIST_ITEM((l)->ends.next, type, member)
// The body may remove `link`, and no other.
#define LIST_EACH(link, l) \
    for (list_link *link = (l)->ends.next, *link##_after = link->next; link != &(l)->ends; \
         link = link##_after, link##_after = link->next)

static inline void list_init(list *l) {
    *l = (list){.ends = {.next = &l->ends, .previous = &l->ends}};
}

// Through plain pointers: when these are stores to members, GCC 12 at -O3 overlooks that they can change a
// list's ends, and hoists the read of its first item out of a loop that empties it.
static inline void list_join(list_link *first, list_link *second) {
    list_link **forward = &first->next, **back = &second->previous;
    *forward = second;
    *back = first;
}

static inline void list_remove(list_link *link) {
    if (!link->owner) return;
    link->owner->count--;
    link->owner = NULL;
    list_join(link->previous, link->next);
}

// To the end of `l`, unless it is in `l` already.
static inline void list_move(list *l, list_link *link) {
    if (link->owner == l) return;
    list_remove(link);
    list_join(l->ends.previous, link);
    list_join(link, &l->ends);
    link->owner = l;
    l->count++;
}

#endif
