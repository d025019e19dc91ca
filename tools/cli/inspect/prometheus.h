/* SPDX-License-Identifier: GPL-2.0 */
/* This header declares the output of "tickwheel metrics". */
#ifndef CLI_PROMETHEUS_H
#define CLI_PROMETHEUS_H

#include "inspect/procfs.h"

/*
 * Prints the metrics of @scan's wheels and mounts in Prometheus's text format. Dashboards rely on
 * the names and labels, so new ones may be added but none may change.
 */
void prometheus_print(const struct scan *scan);

#endif
