// SPDX-License-Identifier: GPL-2.0
/* Compiles from Linux 5.19, which has the fix that makes a trim safe. */
#include <linux/mm.h>
#include <asm/tlb.h>

static bool __maybe_unused probe(const struct mmu_gather *tlb)
{
	return tlb->vma_pfn;
}
