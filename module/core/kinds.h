/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Lists the kinds of wheel. Each has a folder of its name in the core, in the module and in
 * the library. Define TW_KIND() before each inclusion of this file.
 */
TW_KIND(ids)
TW_KIND(keys)
TW_KIND(jobs)

#undef TW_KIND
