// SPDX-License-Identifier: MIT
/*
 * A worker for the jobs of "tickwheel put mail NAME WHEN DATA". Start any number.
 *
 * It has no code for a crash: the wheel gives a dead worker's job to another.
 */
#include <fcntl.h>
#include <unistd.h>

#include "common.h"

static bool send_mail(const struct tickwheel_job *job)
{
	return dprintf(STDOUT_FILENO, "%s: %.*s\n", job->name, (int)job->data_size, job->data) > 0;
}

int main(void)
{
	struct tickwheel_config config = { .size = sizeof(config), .flags = TICKWHEEL_JOB_FILE };
	mode_t mode = tickwheel_default_mode();
	struct tickwheel_job job;
	struct tickwheel *tw;

	check(tickwheel_open_path("mail", O_RDWR | O_CREAT, mode, &config, &tw), "mail");
	for (;;) {
		check(tickwheel_job_take(tw, &job, 0, -1), "take");	/* no lease, no timeout */
		if (check(tickwheel_job_park_if_spent(tw, &job, NULL), "park"))
			continue;	/* it has killed too many workers */
		if (send_mail(&job))
			check(tickwheel_job_done(tw, &job), "done");
		else
			check(tickwheel_job_fail(tw, &job, strerror(errno), NULL, NULL), "fail");
	}
}
