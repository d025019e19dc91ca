// SPDX-License-Identifier: MIT
/* Holds the library's table of kinds, and finds a kind in it. */
#include "backend/local.h"

static const struct twl_kind *const kinds[] = {
#define TW_KIND(name) (&twl_##name##_kind),
#include "../../module/core/kinds.h"
	NULL
};

const struct twl_kind *twl_kind_find(uint32_t flags)
{
	const struct twl_kind *const *kind = kinds;

	while (*kind && !tw_kind_matches((*kind)->core, flags))
		kind++;
	return *kind;
}

uint32_t twl_kind_features(void)
{
	uint32_t features = 0;

	for (const struct twl_kind *const *kind = kinds; *kind; kind++)
		features |= (*kind)->core->features;
	return features;
}
