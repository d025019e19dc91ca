// SPDX-License-Identifier: GPL-2.0
/* Registers the KUnit suites as one module. */
#include <linux/module.h>

#include "fixture.h"

/* Older kernels allow a module only one such list. */
kunit_test_suites(&tw_geometry_suite, &tw_timer_suite, &tw_cascade_suite, &tw_keys_suite,
		  &tw_jobs_suite, &tw_feed_suite, &tw_feed_model_suite, &tw_model_suite,
		  &tw_port_suite);

MODULE_DESCRIPTION("KUnit tests of tickwheel's wheel");
MODULE_LICENSE("GPL");
