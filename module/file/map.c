// SPDX-License-Identifier: GPL-2.0
/*
 * Maps a wheel's shared pages into programs, on demand.
 *
 * They are mapped by page frame, for two reasons: not every kernel can otherwise map pages
 * that are charged to a cgroup as kernel memory, and a program cannot pin such a mapping. A
 * mapping keeps the file open, so only a trim ever takes a page away from it.
 */
#include <linux/mm.h>

#include "map.h"
#include "port/compat.h"

/* One fault maps up to this many pages, if they exist. It must be a power of two. */
#define TW_MAP_AROUND 16UL

/* Returns the most bytes that can be mapped. */
u64 tw_map_size(const struct tw_engine *engine)
{
	const struct tw_kind_ops *kind = engine->kind;

	return kind->map_size && tw_map_possible() ? kind->map_size(engine->wheel) : 0;
}

/* Unmap the page at @offset from every program. Their next fault there waits for the mutex. */
void tw_map_unmap(struct tw_engine *engine, u64 offset)
	__must_hold(&engine->alloc_mutex)
{
	lockdep_assert_held(&engine->alloc_mutex);
	unmap_mapping_range(engine->mapping, offset, PAGE_SIZE, true);
}

static vm_fault_t tw_map_page(struct vm_area_struct *vma, pgoff_t pgoff, void *page)
{
	return vmf_insert_pfn(vma, vma->vm_start + ((pgoff - vma->vm_pgoff) << PAGE_SHIFT),
			      page_to_pfn(virt_to_page(page)));
}

static void tw_map_around(struct tw_engine *engine, struct vm_area_struct *vma, pgoff_t done)
	__must_hold(&engine->alloc_mutex)
{
	pgoff_t first = round_down(done, TW_MAP_AROUND);
	pgoff_t end = min(first + TW_MAP_AROUND, vma->vm_pgoff + vma_pages(vma));
	pgoff_t pgoff;

	for (pgoff = max(first, vma->vm_pgoff); pgoff < end; pgoff++) {
		void *page = pgoff == done ? NULL : engine->kind->find_page(engine->wheel, pgoff);

		if (page && tw_map_page(vma, pgoff, page) != VM_FAULT_NOPAGE)
			break;
	}
}

static vm_fault_t tw_map_fault_locked(struct tw_engine *engine, struct vm_fault *vmf)
	__must_hold(&engine->alloc_mutex)
{
	void *page = engine->kind->find_page(engine->wheel, vmf->pgoff);
	vm_fault_t ret;

	if (!page) {
		if (!engine->kind->fill_page)
			return VM_FAULT_SIGBUS;
		page = engine->kind->fill_page(engine->wheel, vmf->pgoff);
		/* A program that fills a new page has, as a rule, mapped its neighbours already. */
		return page ? tw_map_page(vmf->vma, vmf->pgoff, page) : VM_FAULT_OOM;
	}
	ret = tw_map_page(vmf->vma, vmf->pgoff, page);
	if (ret == VM_FAULT_NOPAGE)
		tw_map_around(engine, vmf->vma, vmf->pgoff);
	return ret;
}

static vm_fault_t tw_map_fault(struct vm_fault *vmf)
{
	struct tw_engine *engine = tw_file_engine(vmf->vma->vm_file);
	vm_fault_t ret;

	/* A task that is being killed never sees the signal. */
	if (mutex_lock_killable(&engine->alloc_mutex))
		return VM_FAULT_SIGBUS;
	ret = tw_map_fault_locked(engine, vmf);
	mutex_unlock(&engine->alloc_mutex);
	return ret;
}

static const struct vm_operations_struct tw_map_ops = {
	.fault = tw_map_fault,
};

int tw_map_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct tw_engine *engine = tw_file_engine(file);
	u64 pages;

	if (!tw_engine_kind(engine))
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
