/* SPDX-License-Identifier: GPL-2.0 */
/* The grammar of the lines that only "tickwheel pipe --wheel" takes. */
#ifndef CLI_JOB_LINES_H
#define CLI_JOB_LINES_H

#include "protocol/parser.h"

/* Reads what follows the verb and any name, which is nothing for a verb of another kind. */
int job_lines_parse(struct parser *parser, struct request *request);

#endif
