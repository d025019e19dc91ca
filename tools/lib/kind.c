// SPDX-License-Identifier: MIT
#include "backend/local.h"

static const struct twl_kind *const kinds[] = {
	&twl_ids_kind, &twl_keys_kind, &twl_jobs_kind, NULL
};

const struct twl_kind *twl_kind_find(uint32_t flags)
{
	const struct twl_kind *const *kind = kinds;

	while (*kind && !tw_kind_matches((*kind)->core, flags))
		kind++;
	return *kind;
}
