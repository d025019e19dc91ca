/* SPDX-License-Identifier: GPL-2.0 */
/* These functions report on the kernel module that is loaded, and on the one that is installed. */
#ifndef CLI_MODULE_H
#define CLI_MODULE_H

#include <stdbool.h>
#include <stdint.h>

bool module_is_loaded(void);
bool module_is_installed(void);

/* Returns the value of a module parameter, or 0 if it cannot be read. */
uint64_t module_parameter(const char *name);

void module_print_versions(void);

#endif
