// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target for the wheel's core. It runs the models of kunit/, with the fuzzer's
 * input in place of their random choices.
 */
#include <stdio.h>

#include "core/all.c"
#include "core/ids/all.c"
#include "core/keys/all.c"
#include "id_model.c"
#include "key_model.c"
#include "model.c"

struct input {
	const u8 *data;
	size_t size;
	u32 noise;
};

/* Each choice takes one byte, which is spread over the word so that large values are reached. */
static u32 draw(void *source)
{
	struct input *in = source;

	in->noise = in->noise * 1664525 + 1013904223;
	if (!in->size)
		return in->noise >> 8;
	in->size--;
	return (in->noise & ~0xffU) | *in->data++;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct model_kind *kind = getenv("TW_FUZZ_KEYS") ? &tw_key_model : &tw_id_model;
	struct input in = { .data = data, .size = size };
	const char *failure = tw_model_run(kind, draw, &in, size / 4);

	if (failure) {
		fprintf(stderr, "the wheel and the model differ: %s\n", failure);
		abort();
	}
	return 0;
}
