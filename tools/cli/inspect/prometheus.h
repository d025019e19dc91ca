/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CLI_PROMETHEUS_H
#define CLI_PROMETHEUS_H

#include "inspect/procfs.h"

/* In Prometheus's text format. Dashboards rely on the names and labels: they may only be added. */
void prometheus_print(const struct scan *scan);

#endif
