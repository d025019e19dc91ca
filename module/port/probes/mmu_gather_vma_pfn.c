// SPDX-License-Identifier: GPL-2.0
/* New in 5.19, with the fix that makes a trim safe. */
#include <linux/mm.h>
#include <asm/tlb.h>

static bool __maybe_unused probe(const struct mmu_gather *tlb)
{
	return tlb->vma_pfn;
}
