// SPDX-License-Identifier: MIT
#include "backend/local.h"

#define KIND_ADDRESS(name) &twl_##name##_kind,

const struct twl_kind *twl_kind_find(uint32_t flags)
{
	static const struct twl_kind *const kinds[] = { TWL_KINDS(KIND_ADDRESS) NULL };
	const struct twl_kind *const *kind = kinds;

	while (*kind && !tw_kind_matches((*kind)->core, flags))
		kind++;
	return *kind;
}
