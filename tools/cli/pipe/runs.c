// SPDX-License-Identifier: GPL-2.0
/* Keeps a list of runs under each name. */
#include <stdlib.h>

#include "pipe/runs.h"

bool runs_add(struct names *runs, const struct run *run)
{
	struct text text = text_of(run->job.name);
	struct name *name = names_find(runs, text) ?: names_add(runs, text);
	struct run **link;

	if (!name)
		return false;
	/* An earlier run from the same wheel has lost its lease, so the new one takes its place. */
	for (link = &name->run; *link && (*link)->serial != run->serial;)
		link = &(*link)->next;
	*link = *link ?: malloc(sizeof(*run));
	if (*link) {
		**link = *run;
		return true;
	}
	if (!name->run)
		names_remove(runs, name);
	return false;
}

struct run *runs_find(const struct names *runs, const char *name)
{
	struct name *found = names_find(runs, text_of(name));

	return found ? found->run : NULL;
}

void runs_remove(struct names *runs, const char *name)
{
	struct name *found = names_find(runs, text_of(name));
	struct run *oldest = found->run;

	found->run = oldest->next;
	free(oldest);
	if (!found->run)
		names_remove(runs, found);
}
