/* SPDX-License-Identifier: GPL-2.0 */
/* These functions explain, on standard error, failures common to the device and wheel files. */
#ifndef CLI_ADVICE_H
#define CLI_ADVICE_H

#include <sys/types.h>

#include <tickwheel.h>

void advise_loading(void);
void advise_reloading(void);
void advise_joining(gid_t gid);

/* Explains why setting up a wheel with @config failed with the errno @error, and exits. */
_Noreturn void refuse_config(const struct tickwheel_config *config, int error);

#endif
