/* SPDX-License-Identifier: MIT */
/* Implements the core's keyed hash in a process. It is SipHash-2-4, which libc does not export. */
#ifndef TICKWHEEL_SIPHASH_H
#define TICKWHEEL_SIPHASH_H

#include <endian.h>
#include <linux/types.h>
#include <string.h>

static inline void sip_mix(__u64 *sum, __u64 *turned, int bits)
{
	*sum += *turned;
	*turned = (*turned << bits | *turned >> (64 - bits)) ^ *sum;
}

static inline void sip_rounds(__u64 v[4], int rounds)
{
	while (rounds--) {
		sip_mix(&v[0], &v[1], 13);
		sip_mix(&v[2], &v[3], 16);
		v[0] = v[0] << 32 | v[0] >> 32;
		sip_mix(&v[0], &v[3], 21);
		sip_mix(&v[2], &v[1], 17);
		v[2] = v[2] << 32 | v[2] >> 32;
	}
}

static inline __u64 tw_hash(const __u64 seed[2], const void *bytes, size_t size)
{
	__u64 v[4] = {
		seed[0] ^ 0x736f6d6570736575ULL, seed[1] ^ 0x646f72616e646f6dULL,
		seed[0] ^ 0x6c7967656e657261ULL, seed[1] ^ 0x7465646279746573ULL,
	};

	for (size_t at = 0; at <= size; at += 8) {
		__u64 word = 0;

		memcpy(&word, (const char *)bytes + at, size - at < 8 ? size - at : 8);
		word = le64toh(word) | (size - at < 8 ? (__u64)size << 56 : 0);
		v[3] ^= word;
		sip_rounds(v, 2);
		v[0] ^= word;
	}
	v[2] ^= 0xff;
	sip_rounds(v, 4);
	return v[0] ^ v[1] ^ v[2] ^ v[3];
}

#endif /* TICKWHEEL_SIPHASH_H */
