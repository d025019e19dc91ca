/* SPDX-License-Identifier: GPL-2.0 */
/* What the system says about the kernel module, loaded and installed. */
#ifndef CLI_MODULE_H
#define CLI_MODULE_H

#include <stdbool.h>
#include <stdint.h>

bool module_is_loaded(void);
bool module_is_installed(void);

/* 0 if the parameter cannot be read. */
uint64_t module_parameter(const char *name);

void module_print_versions(void);

#endif
