/* SPDX-License-Identifier: GPL-2.0 */
/* Standard output into a file whose readers see the old text or the new, and never a part. */
#ifndef CLI_REPLACE_H
#define CLI_REPLACE_H

/* Both exit on failure. Any exit before the commit leaves the file as it was. */
void replace_begin(const char *path);
void replace_commit(void);

#endif
