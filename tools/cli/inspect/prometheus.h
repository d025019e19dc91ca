/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CLI_METRICS_H
#define CLI_METRICS_H

#include "procfs.h"

/* In Prometheus's text format. Dashboards rely on the names and labels: they may only be added. */
void metrics_print(const struct scan *scan);

#endif
