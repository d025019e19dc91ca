// SPDX-License-Identifier: GPL-2.0
/* The table of kinds. The shared layers reach a kind only through it. */
#include "engine/kind.h"

const struct tw_kind_ops *const tw_kinds[] = {
#define TW_KIND(name) (&tw_##name##_ops),
#include "core/kinds.h"
	NULL
};
