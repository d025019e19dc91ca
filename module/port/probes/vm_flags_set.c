// SPDX-License-Identifier: GPL-2.0
/* Compiles from Linux 6.3, which made vm_flags read-only. */
#include <linux/mm.h>

static void __maybe_unused probe(struct vm_area_struct *vma)
{
	vm_flags_set(vma, VM_DONTEXPAND);
}
