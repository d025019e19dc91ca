/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that differs between the supported kernels, 5.10 and later. */
#ifndef TW_COMPAT_H
#define TW_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 10, 0)
#error "tickwheel needs Linux 5.10 or later"
#endif

/* The shims have a prefix, so that a vendor's backport cannot collide with them. */

static inline void tw_hrtimer_setup(struct hrtimer *timer,
				    enum hrtimer_restart (*function)(struct hrtimer *),
				    clockid_t clock, enum hrtimer_mode mode)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
	hrtimer_setup(timer, function, clock, mode);
#else
	hrtimer_init(timer, clock, mode);
	timer->function = function;
#endif
}

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 3, 0)
#define TW_HAVE_VM_FLAGS_SET
#elif defined(RHEL_RELEASE_CODE)
#if RHEL_RELEASE_CODE >= RHEL_RELEASE_VERSION(9, 5)
#define TW_HAVE_VM_FLAGS_SET
#endif
#endif

static inline void tw_vm_flags_set(struct vm_area_struct *vma, unsigned long flags)
{
#ifdef TW_HAVE_VM_FLAGS_SET
	vm_flags_set(vma, flags);
#else
	vma->vm_flags |= flags;
#endif
}

#endif /* TW_COMPAT_H */
