// SPDX-License-Identifier: GPL-2.0
/* Tests of the rules in compat.h and port.h for kernel versions that no guest boots. */
#include "port/compat.h"
#include "fixture.h"

/*
 * Linux 6.19 and 7.0 warn of any flag beyond these. Without __GFP_NORETRY the OOM killer may
 * run.
 */
static void vmalloc_gets_only_flags_that_every_kernel_takes(struct kunit *test)
{
	const gfp_t taken = GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN | __GFP_ZERO;

	KUNIT_EXPECT_FALSE(test, TW_GFP_VMALLOC & ~taken);
	KUNIT_EXPECT_TRUE(test, TW_GFP_VMALLOC & __GFP_NORETRY);
}

static void trim_is_refused_on_kernels_that_unlink_before_they_flush(struct kunit *test)
{
	static const struct {
		u32 version;
		bool safe;
	} kernels[] = {
		{ KERNEL_VERSION(5, 10, 140), false }, { KERNEL_VERSION(5, 10, 141), true },
		{ KERNEL_VERSION(5, 10, 255), true }, { KERNEL_VERSION(5, 11, 0), false },
		{ KERNEL_VERSION(5, 15, 64), false }, { KERNEL_VERSION(5, 15, 65), true },
		{ KERNEL_VERSION(5, 18, 19), false }, { KERNEL_VERSION(5, 19, 0), true },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(kernels); i++)
		EXPECT_EQ(TW_FLUSHES_BEFORE_UNLINK(kernels[i].version), kernels[i].safe);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(vmalloc_gets_only_flags_that_every_kernel_takes),
	KUNIT_CASE(trim_is_refused_on_kernels_that_unlink_before_they_flush),
	{}
};

struct kunit_suite tw_port_suite = {
	.name = "tickwheel_port",
	.test_cases = cases,
};
