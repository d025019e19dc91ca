/* SPDX-License-Identifier: GPL-2.0 */
/* Circular lists whose links lie in their items. A link that is in no list points to itself. */
#ifndef CLI_LIST_H
#define CLI_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct list {
	struct list *next, *prev;
};

/* Returns the struct of @type whose @member is at @pointer. */
#define OWNER(pointer, type, member)	((type *)((char *)(pointer) - offsetof(type, member)))

/* Declares @item, and has it go through a list. The loop's body may remove @item, but no other. */
#define LIST_EACH(type, item, head, member)						\
	for (type *(item) = OWNER((head)->next, type, member), *after_##item;		\
	     &(item)->member != (head) &&						\
	     (after_##item = OWNER((item)->member.next, type, member), true);		\
	     (item) = after_##item)

static inline void list_init(struct list *list)
{
	list->next = list;
	list->prev = list;
}

static inline bool list_is_empty(const struct list *list)
{
	return list->next == list;
}

static inline void list_remove(struct list *link)
{
	link->prev->next = link->next;
	link->next->prev = link->prev;
	list_init(link);
}

/* Moves @link from wherever it is to the end of @list. */
static inline void list_append(struct list *list, struct list *link)
{
	list_remove(link);
	*link = (struct list){ list, list->prev };
	list->prev->next = link;
	list->prev = link;
}

#endif
