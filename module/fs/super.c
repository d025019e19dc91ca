// SPDX-License-Identifier: GPL-2.0
/* Mounts the file system. It has the options of tmpfs and "journal", and df shows its quotas. */
#include <linux/fs_context.h>
#include <linux/fs_parser.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/statfs.h>

#include "core/base.h"
#include "fs.h"
#include "port/compat.h"

#define TW_DEFAULT_MODE		0755
#define TW_DEFAULT_PERCENT	25
#define TW_DEFAULT_FILES	1024

enum { TW_OPT_MODE, TW_OPT_UID, TW_OPT_GID, TW_OPT_SIZE, TW_OPT_FILES, TW_OPT_JOURNAL };

static const struct fs_parameter_spec tw_fs_parameters[] = {
	fsparam_u32oct("mode",		TW_OPT_MODE),
	fsparam_u32("uid",		TW_OPT_UID),
	fsparam_u32("gid",		TW_OPT_GID),
	fsparam_string("size",		TW_OPT_SIZE),
	fsparam_string("nr_inodes",	TW_OPT_FILES),
	fsparam_flag("journal",		TW_OPT_JOURNAL),
	{}
};

struct tw_options {
	umode_t mode;
	kuid_t uid;
	kgid_t gid;
	s64 bytes;	/* these two are negative unless they are given */
	s64 files;
	bool journal;
};

static s64 tw_fs_percent_of_memory(u64 percent)
{
	return div_u64((u64)totalram_pages() * percent, 100) << PAGE_SHIFT;
}

/*
 * Parse a number with an optional k, m or g. If @share is set, a percentage of the machine's
 * memory is allowed too. Returns a negative value for anything else.
 */
static s64 tw_fs_parse_amount(const char *text, bool share)
{
	char *rest;
	u64 amount = memparse(text, &rest);

	if (rest == text)
		return -1;
	if (share && !strcmp(rest, "%"))
		return amount <= U16_MAX ? tw_fs_percent_of_memory(amount) : -1;
	return *rest ? -1 : amount;
}

static int tw_fs_parse(struct fs_context *fc, struct fs_parameter *param)
{
	struct tw_options *options = fc->fs_private;
	struct fs_parse_result result;
	int option = fs_parse(fc, tw_fs_parameters, param, &result);
	bool valid = true;

	switch (option) {
	case TW_OPT_MODE:
		options->mode = result.uint_32 & S_IALLUGO;
		break;
	case TW_OPT_UID:
		options->uid = make_kuid(current_user_ns(), result.uint_32);
		valid = uid_valid(options->uid);
		break;
	case TW_OPT_GID:
		options->gid = make_kgid(current_user_ns(), result.uint_32);
		valid = gid_valid(options->gid);
		break;
	case TW_OPT_SIZE:
		options->bytes = tw_fs_parse_amount(param->string, true);
		valid = options->bytes >= 0;
		break;
	case TW_OPT_FILES:
		options->files = tw_fs_parse_amount(param->string, false);
		valid = options->files >= 0;
		break;
	case TW_OPT_JOURNAL:
		options->journal = true;
		break;
	default:
		return option;
	}
	return valid ? 0 : invalfc(fc, "Bad value for '%s'", param->key);
}

static int tw_fs_show_options(struct seq_file *m, struct dentry *root)
{
	const struct inode *dir = d_inode(root->d_sb->s_root);
	struct tw_fs *fs = root->d_sb->s_fs_info;

	seq_printf(m, ",size=%lldk,nr_inodes=%lld,mode=%o,uid=%u,gid=%u",
		   (atomic64_read(&fs->bytes.limit) >> 10), atomic64_read(&fs->files.limit),
		   dir->i_mode & S_IALLUGO, from_kuid_munged(&init_user_ns, dir->i_uid),
		   from_kgid_munged(&init_user_ns, dir->i_gid));
	if (READ_ONCE(fs->journal.enabled))
		seq_puts(m, ",journal");
	return 0;
}

/* A mount with no limit reports a total of 0, as tmpfs does. */
static int tw_fs_statfs(struct dentry *dentry, struct kstatfs *stat)
{
	struct tw_fs *fs = dentry->d_sb->s_fs_info;

	simple_statfs(dentry, stat);
	stat->f_blocks = atomic64_read(&fs->bytes.limit) >> PAGE_SHIFT;
	stat->f_bfree = tw_quota_left(&fs->bytes) >> PAGE_SHIFT;
	stat->f_bavail = stat->f_bfree;
	stat->f_files = atomic64_read(&fs->files.limit);
	stat->f_ffree = tw_quota_left(&fs->files);
	return 0;
}

static const struct super_operations tw_fs_ops = {
	.evict_inode	= tw_dir_evict,
	.show_options	= tw_fs_show_options,
	.statfs		= tw_fs_statfs,
};

static bool tw_fs_fits(struct tw_quota *quota, s64 limit)
{
	return limit <= 0 || limit >= atomic64_read(&quota->used);
}

static int tw_fs_set_limits(struct fs_context *fc, struct tw_fs *fs)
{
	const struct tw_options *options = fc->fs_private;

	if (!tw_fs_fits(&fs->bytes, options->bytes) || !tw_fs_fits(&fs->files, options->files))
		return invalfc(fc, "More than that is in use");
	if (options->bytes >= 0)
		atomic64_set(&fs->bytes.limit,
			     round_up(min_t(s64, options->bytes, S64_MAX / 2), (s64)PAGE_SIZE));
	if (options->files >= 0)
		atomic64_set(&fs->files.limit, options->files);
	return 0;
}

static int tw_fs_fill_super(struct super_block *sb, struct fs_context *fc)
{
	const struct tw_options *options = fc->fs_private;
	struct tw_fs *fs = kzalloc(sizeof(*fs), GFP_KERNEL);
	struct inode *dir;

	if (!fs)
		return -ENOMEM;
	tw_journal_init(&fs->journal, options->journal);
	fs->bytes.waived = &fs->journal.waives_limits;
	fs->files.waived = &fs->journal.waives_limits;
	sb->s_fs_info = fs;
	sb->s_blocksize = PAGE_SIZE;
	sb->s_blocksize_bits = PAGE_SHIFT;
	sb->s_magic = TICKWHEEL_SUPER_MAGIC;
	sb->s_op = &tw_fs_ops;
	sb->s_time_gran = 1;
	sb->s_iflags |= SB_I_NOEXEC | SB_I_NODEV;
	atomic64_set(&fs->bytes.limit, tw_fs_percent_of_memory(TW_DEFAULT_PERCENT));
	atomic64_set(&fs->files.limit, TW_DEFAULT_FILES);

	dir = tw_dir_new_inode(sb);
	if (!dir)
		return -ENOMEM;
	dir->i_mode = S_IFDIR | options->mode;
	dir->i_uid = options->uid;
	dir->i_gid = options->gid;
	dir->i_op = &tw_dir_iops;
	dir->i_fop = &tw_root_fops;
	set_nlink(dir, 2);
	sb->s_root = d_make_root(dir);
	return sb->s_root ? tw_fs_set_limits(fc, fs) : -ENOMEM;
}

static int tw_fs_get_tree(struct fs_context *fc)
{
	return get_tree_nodev(fc, tw_fs_fill_super);
}

/* A remount changes only the limits. chmod and chown change the directory's mode and owner. */
static int tw_fs_reconfigure(struct fs_context *fc)
{
	const struct tw_options *options = fc->fs_private;
	struct tw_fs *fs = fc->root->d_sb->s_fs_info;

	if (options->journal && !READ_ONCE(fs->journal.enabled))
		return invalfc(fc, "A remount cannot add a journal");
	return tw_fs_set_limits(fc, fs);
}

static void tw_fs_free_context(struct fs_context *fc)
{
	kfree(fc->fs_private);
}

static const struct fs_context_operations tw_fs_context_ops = {
	.parse_param	= tw_fs_parse,
	.get_tree	= tw_fs_get_tree,
	.reconfigure	= tw_fs_reconfigure,
	.free		= tw_fs_free_context,
};

static int tw_fs_init_context(struct fs_context *fc)
{
	struct tw_options *options = kmalloc(sizeof(*options), GFP_KERNEL);

	if (!options)
		return -ENOMEM;
	*options = (struct tw_options) {
		.mode = TW_DEFAULT_MODE,
		.uid = current_fsuid(),
		.gid = current_fsgid(),
		.bytes = -1,
		.files = -1,
	};
	fc->fs_private = options;
	fc->ops = &tw_fs_context_ops;
	return 0;
}

static void tw_fs_kill(struct super_block *sb)
{
	struct tw_fs *fs = sb->s_fs_info;

	tw_kill_pinned_super(sb);
	if (!fs)
		return;
	tw_journal_destroy(&fs->journal);
	/* A path walk under RCU may still be asking for permission to search the directory. */
	kfree_rcu(fs, rcu);
}

static struct file_system_type tw_fs_type = {
	.owner		 = THIS_MODULE,
	.name		 = "tickwheel",
	.init_fs_context = tw_fs_init_context,
	.parameters	 = tw_fs_parameters,
	.kill_sb	 = tw_fs_kill,
};
MODULE_ALIAS_FS("tickwheel");

int __init tw_fs_init(void)
{
	return register_filesystem(&tw_fs_type);
}

void tw_fs_exit(void)
{
	unregister_filesystem(&tw_fs_type);
}
