/* SPDX-License-Identifier: GPL-2.0 */
/* Telling a service manager that we are ready. */
#ifndef CLI_NOTIFY_H
#define CLI_NOTIFY_H

/* This is sd_notify("READY=1"). It does nothing unless $NOTIFY_SOCKET is set. */
void notify_ready(void);

#endif
