/* SPDX-License-Identifier: GPL-2.0 */
/* Causes and cures that the device and wheel files have in common, on standard error. */
#ifndef CLI_ADVICE_H
#define CLI_ADVICE_H

#include <sys/types.h>

#include <tickwheel.h>

void advise_loading(void);
void advise_reloading(void);
void advise_joining(gid_t gid);

/* Setting up a wheel gave @error. */
_Noreturn void refuse_config(const struct tickwheel_config *config, int error);

#endif
