/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hides everything that differs between the supported kernels, 5.10 and later. Vendors add
 * and drop calls without changing the version, so Kbuild tries each probes/NAME.c and
 * defines TW_HAVE_NAME if it compiles.
 */
#ifndef TW_COMPAT_H
#define TW_COMPAT_H

#include <linux/freezer.h>
#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/version.h>

#include "probes.h"

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 10, 0)
#error "tickwheel needs Linux 5.10 or later"
#endif

/*
 * munmap() must flush the TLB before it unlinks a mapping of page frames, or a
 * trim could free a page that a CPU still maps. Upstream's fix is b67fbebd4cf9.
 * The stable series got one that leaves no trace in the headers.
 */
#define TW_FLUSHES_BEFORE_UNLINK(version)						\
	((version) >= KERNEL_VERSION(5, 19, 0) ||					\
	 ((version) >= KERNEL_VERSION(5, 15, 65) && (version) < KERNEL_VERSION(5, 16, 0)) ||	\
	 ((version) >= KERNEL_VERSION(5, 10, 141) && (version) < KERNEL_VERSION(5, 11, 0)))

#ifdef TW_HAVE_MMU_GATHER_VMA_PFN
#define TW_CAN_TRIM	true
#else
#define TW_CAN_TRIM	TW_FLUSHES_BEFORE_UNLINK(LINUX_VERSION_CODE)
#endif

/* The shims have a prefix, so that a vendor's backport cannot collide with them. */

static inline void tw_hrtimer_setup(struct hrtimer *timer,
				    enum hrtimer_restart (*function)(struct hrtimer *),
				    clockid_t clock, enum hrtimer_mode mode)
{
#ifdef TW_HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, function, clock, mode);
#else
	hrtimer_init(timer, clock, mode);
	timer->function = function;
#endif
}

static inline void tw_vm_flags_set(struct vm_area_struct *vma, unsigned long flags)
{
#ifdef TW_HAVE_VM_FLAGS_SET
	vm_flags_set(vma, flags);
#else
	vma->vm_flags |= flags;
#endif
}

/*
 * These two make a killable sleep in which the task may be frozen. It may have locks of the
 * VFS's, which the kernel calls unsafe. None of them is needed to suspend.
 */
#ifdef TASK_FREEZABLE
#define TW_TASK_KILLABLE_FREEZABLE	(TASK_KILLABLE | TASK_FREEZABLE_UNSAFE)
#define tw_schedule_timeout_freezable	schedule_timeout
#else
#define TW_TASK_KILLABLE_FREEZABLE	TASK_KILLABLE

static inline long tw_schedule_timeout_freezable(long timeout)
{
	freezer_do_not_count();
	timeout = schedule_timeout(timeout);
	freezer_count_unsafe();
	return timeout;
}
#endif

/* These stand for the first parameter of an inode operation, and the last of ->create(). */
#if defined(TW_HAVE_IOPS_IDMAP)
#define TW_IDMAP_PARAM	struct mnt_idmap *idmap,
#define TW_IDMAP_ARG	idmap,
#elif defined(TW_HAVE_IOPS_USERNS)
#define TW_IDMAP_PARAM	struct user_namespace *userns,
#define TW_IDMAP_ARG	userns,
#else
#define TW_IDMAP_PARAM
#define TW_IDMAP_ARG
#endif

#ifdef TW_HAVE_CREATE_WITHOUT_EXCL
#define TW_EXCL_PARAM
#else
#define TW_EXCL_PARAM	, bool excl
#endif

/* Keep @dentry until it is unlinked, or its file system is killed. */
static inline void tw_d_instantiate_pinned(struct dentry *dentry, struct inode *inode)
{
#ifdef TW_HAVE_D_MAKE_PERSISTENT
	d_make_persistent(dentry, inode);
#else
	d_instantiate(dentry, inode);
	dget(dentry);
#endif
}

static inline void tw_kill_pinned_super(struct super_block *sb)
{
#ifdef TW_HAVE_D_MAKE_PERSISTENT
	kill_anon_super(sb);
#else
	kill_litter_super(sb);
#endif
}

/* Set the mtime and the ctime. */
static inline void tw_inode_touch(struct inode *inode)
{
#if defined(TW_HAVE_SIMPLE_INODE_INIT_TS)
	inode_set_mtime_to_ts(inode, inode_set_ctime_current(inode));
#elif defined(TW_HAVE_INODE_SET_CTIME_CURRENT)
	inode->i_mtime = inode_set_ctime_current(inode);
#else
	inode->i_ctime = current_time(inode);
	inode->i_mtime = inode->i_ctime;
#endif
}

static inline void tw_inode_init_times(struct inode *inode)
{
#ifdef TW_HAVE_SIMPLE_INODE_INIT_TS
	simple_inode_init_ts(inode);
#else
	tw_inode_touch(inode);
	inode->i_atime = inode->i_mtime;
#endif
}

#endif /* TW_COMPAT_H */
