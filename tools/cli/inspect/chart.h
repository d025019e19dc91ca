/* SPDX-License-Identifier: GPL-2.0 */
/* These functions draw the charts of "tickwheel show" on standard output. */
#ifndef CLI_CHART_H
#define CLI_CHART_H

#include "inspect/occupancy.h"
#include "inspect/view.h"

void chart_occupancy(const struct style *style, const struct tickwheel_info *info,
		     const struct occupancy *occupancy);
void chart_jobs(const struct style *style, const struct tickwheel_job_info *info,
		const struct job_spans *spans);
void chart_lateness(const struct style *style, const struct tickwheel_info *info);

#endif
