/* SPDX-License-Identifier: GPL-2.0 */
/* The two ways to read records: read() and TICKWHEEL_IOC_READ. */
#ifndef TW_FILE_READ_H
#define TW_FILE_READ_H

#include "file.h"

ssize_t tw_read_iter(struct kiocb *iocb, struct iov_iter *to);
long tw_read_ioctl(struct tw_file *file, void __user *arg);

#endif /* TW_FILE_READ_H */
