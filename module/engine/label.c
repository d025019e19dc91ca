// SPDX-License-Identifier: GPL-2.0
/* Names a wheel, and makes the form of the name that is safe to print. */
#include <linux/string.h>

#include "engine.h"

/* Store @name as it is, and escaped for fdinfo and traces. Each copy is cut to fit. */
void tw_engine_rename(struct tw_engine *engine, const char *name)
{
	struct tw_label *label = &engine->label;
	char *text = label->text, *end = text + sizeof(label->text);

	spin_lock_bh(&engine->lock);
	strscpy_pad(label->name, name, sizeof(label->name));
	for (; *name && end - text > 4; name++) {
		u8 byte = *name;

		if (byte > ' ' && byte <= '~' && byte != '\\')
			*text++ = byte;
		else
			text += sprintf(text, "\\%03o", byte);
	}
	*text = '\0';
	spin_unlock_bh(&engine->lock);
}
