// SPDX-License-Identifier: GPL-2.0
/*
 * The cells, mapped into userspace by page frame: pages that are charged to a
 * cgroup as kernel memory cannot be mapped otherwise on every kernel, and these
 * cannot be pinned. A mapping holds the file, so the pages outlive it.
 */
#include <linux/mm.h>
#include <linux/shm.h>

#include "compat.h"
#include "file.h"

/* Pages mapped for one fault. A power of two. */
#define TW_MAP_AROUND 16UL

/* The most that can be mapped, or 0 if both sides cannot swap a word coherently. */
u64 tw_map_size(const struct tw_engine *engine)
{
	u64 cells = engine->wheel.max_timers + TICKWHEEL_FIRST_CELL;

	if (IS_ENABLED(CONFIG_GENERIC_ATOMIC64) || SHMLBA > PAGE_SIZE)
		return 0;
	return round_up(cells * sizeof(struct tw_cell), PAGE_SIZE);
}

static vm_fault_t tw_map_page(struct vm_area_struct *vma, pgoff_t pgoff)
{
	struct tw_engine *engine = vma->vm_file->private_data;
	const struct tw_pages *cells = &engine->wheel.buckets.table.cells;
	void *page = NULL;

	spin_lock_bh(&engine->lock);
	if (pgoff < cells->count)
		page = cells->page[array_index_nospec(pgoff, cells->count)];
	spin_unlock_bh(&engine->lock);

	if (!page)
		return VM_FAULT_SIGBUS;
	return vmf_insert_pfn(vma, vma->vm_start + ((pgoff - vma->vm_pgoff) << PAGE_SHIFT),
			      page_to_pfn(virt_to_page(page)));
}

static vm_fault_t tw_map_fault(struct vm_fault *vmf)
{
	struct vm_area_struct *vma = vmf->vma;
	pgoff_t first = round_down(vmf->pgoff, TW_MAP_AROUND);
	pgoff_t end = min(first + TW_MAP_AROUND, vma->vm_pgoff + vma_pages(vma));
	vm_fault_t ret = tw_map_page(vma, vmf->pgoff);
	pgoff_t pgoff;

	if (ret != VM_FAULT_NOPAGE)
		return ret;
	for (pgoff = max(first, vma->vm_pgoff); pgoff < end; pgoff++) {
		if (pgoff != vmf->pgoff && tw_map_page(vma, pgoff) != VM_FAULT_NOPAGE)
			break;
	}
	return ret;
}

static const struct vm_operations_struct tw_map_ops = {
	.fault = tw_map_fault,
};

int tw_map_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct tw_engine *engine = file->private_data;
	u64 pages;

	if (!tw_engine_configured(engine))
		return -EBADFD;
	pages = tw_map_size(engine) >> PAGE_SHIFT;
	if (!pages)
		return -ENODEV;
	/* vmf_insert_pfn() treats a mapping that could be copied on write as a bug. */
	if (!(vma->vm_flags & VM_SHARED) || !(vma->vm_flags & VM_WRITE))
		return -EINVAL;
	if (vma->vm_pgoff > pages || vma_pages(vma) > pages - vma->vm_pgoff)
		return -EINVAL;

	tw_vm_flags_set(vma, VM_PFNMAP | VM_IO | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = &tw_map_ops;
	return 0;
}
