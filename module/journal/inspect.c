// SPDX-License-Identifier: GPL-2.0
/* Reports the state of a journal, by ioctl and as text. */
#include <linux/uaccess.h>

#include "file/inspect.h"
#include "journal.h"

static struct tickwheel_journal_info tw_journal_snapshot(struct tw_journal *journal)
{
	struct tickwheel_journal_info info = {};

	if (!journal || !READ_ONCE(journal->enabled))
		return info;
	spin_lock_bh(&journal->lock);
	if (!journal->writer)
		info.state = TICKWHEEL_JOURNAL_NO_WRITER;
	else
		info.state = journal->error ? TICKWHEEL_JOURNAL_FAILING : TICKWHEEL_JOURNAL_OK;
	info.flags = journal->fresh ? TICKWHEEL_JOURNAL_FRESH : 0;
	info.error = journal->error;
	if (journal->in_round)
		info.lag_ns = ktime_get_ns() - journal->round_since;
	else if (!list_empty(&journal->dirty))
		info.lag_ns = ktime_get_ns() - journal->dirty_since;
	info.commits = journal->commits;
	info.store_bytes = journal->store_bytes;
	spin_unlock_bh(&journal->lock);
	return info;
}

long tw_journal_info_ioctl(struct tw_journal *journal, void __user *arg)
{
	struct tickwheel_journal_info info = tw_journal_snapshot(journal);

	return copy_to_user(arg, &info, sizeof(info)) ? -EFAULT : 0;
}

void tw_journal_show(struct seq_file *m, struct tw_journal *journal)
{
	static const char *const states[] = {
		[TICKWHEEL_JOURNAL_NONE] = "none",
		[TICKWHEEL_JOURNAL_OK] = "ok",
		[TICKWHEEL_JOURNAL_NO_WRITER] = "no-writer",
		[TICKWHEEL_JOURNAL_FAILING] = "failing",
	};
	struct tickwheel_journal_info info = tw_journal_snapshot(journal);

	seq_printf(m, "tickwheel-journal:\t%s\n", states[info.state]);
	if (info.state == TICKWHEEL_JOURNAL_NONE)
		return;
	tw_inspect_print(m, "journal-error", info.error);
	tw_inspect_print(m, "journal-lag-ns", info.lag_ns);
	tw_inspect_print(m, "journal-commits", info.commits);
	tw_inspect_print(m, "journal-store-bytes", info.store_bytes);
}
