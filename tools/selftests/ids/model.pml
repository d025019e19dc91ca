/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A Spin model of a postpone through the mapping, on one cell. The kernel races threads that
 * may stall anywhere and may hold dead ids. Each access to the cell is a step of its own.
 * Memory is sequentially consistent here, which the protocol's acquire and release accesses
 * provide for the word and the tag.
 *
 * Words have 8 bits instead of 64. As at full width, another occupant's word
 * can look like an open deadline before FAR, and no two deadlines differ by
 * exactly the difference of two salts.
 *
 * Each of NO_SALT, NO_TAG_CHECK, TAG_FIRST, NO_KERNEL_SWAP and NO_REFILE removes
 * one safeguard, and must make an assertion fail.
 */
#define THREADS		2
#define OCCUPANTS	2
#define END		2	/* the clock's last value */
#define FAR		100
#define CLOSED		128

#ifdef NO_SALT
#define SALT(id)	0
#else
#define SALT(id)	((id) * 17)
#endif
#define ENCODE(id, time)	(((time) + SALT(id)) & 255)
#define DECODE(id, value)	(((value) + 256 - SALT(id)) & 255)

mtype = { FREE, PENDING, PERIODIC, DUE, IDLE };

/* These are the cell, which the kernel and the threads share. */
byte word, tag;

/* Only the kernel uses these. */
mtype state = FREE;
byte occupant, now, filed;

/* The assertions use these: the newest id handed out, and the deadline last accepted for it. */
byte issued, accepted;

inline pick(time, one, other)
{
	if
	:: time = one
	:: time = other
	fi
}

inline store(next, time)
{
	d_step {
		word = ENCODE(occupant, (next == PENDING -> time : time | CLOSED));
		state = next;
		accepted = time
	}
}

inline arm(time)
{
	if
	:: store(PENDING, time)
	:: store(PERIODIC, time)
	fi
}

inline add()
{
	atomic { occupant++; pick(new, 1, 2); filed = new };
	arm(new);
	tag = occupant;
	issued = occupant
}

inline reset()
{
	atomic { pick(new, 1, 2); seen = DECODE(occupant, word) };
	arm(new);
#ifndef NO_REFILE
	if
	:: new < seen -> filed = new	/* a closed word reads as later than any deadline */
	:: else
	fi
#endif
}

inline release()
{
	store(FREE, 0);
	tag = 0
}

inline fire()
{
	assert(accepted <= now);	/* no timer fires early */
	word = ENCODE(occupant, seen | CLOSED);
	state = DUE
}

inline visit()
{
	seen = DECODE(occupant, word) & (CLOSED - 1);
	if
	:: seen > now -> filed = seen
	:: else ->
#ifdef NO_KERNEL_SWAP
		d_step { fire() }
#else
		d_step {
			if
			:: state == PERIODIC || word == ENCODE(occupant, seen) -> fire()
			:: else		/* the swap lost to a postpone, so the timer stays filed */
			fi
		}
#endif
	fi
}

#define FILED	(state == PENDING || state == PERIODIC)

/* The kernel is one process, because the wheel's lock serialises all of these steps. */
active proctype kernel()
{
	byte new, seen;

end:	do
	:: if
	   :: state == FREE && occupant < OCCUPANTS -> add()
	   :: state != FREE -> reset()
	   :: state != FREE -> release()		/* a cancel, or a one-shot's read */
	   :: state == DUE -> state = IDLE		/* a kept timer's read */
	   :: FILED && filed <= now -> visit()
	   :: now < END -> now++
	   fi;
	   d_step {
		assert(!FILED || filed <= accepted);	/* no timer is filed too late */
		new = 0;	/* forgetting what is dead saves states */
		seen = 0;
		filed = (FILED -> filed : 0)
	   }
	od
}

active [THREADS] proctype postponer()
{
	byte id, new, seen;

end:	atomic { issued > 0 -> select(id : 1 .. issued); pick(new, 2, FAR) };
again:
#if defined(TAG_FIRST)
	if
	:: tag != id -> goto done
	:: else
	fi;
	seen = word;
#elif defined(NO_TAG_CHECK)
	seen = word;
#else
	seen = word;
	if
	:: tag != id -> goto done
	:: else
	fi;
#endif
	atomic {
		if
		:: DECODE(id, seen) > new -> goto done
		:: else ->
			if
			:: word != seen -> seen = 0; goto again
			:: else ->
				assert(id == occupant);		/* a dead id reaches no other timer */
				/* a postpone cannot succeed once the timer is due */
				assert(state == PENDING);
				assert(new >= accepted);	/* nor move a deadline earlier */
				word = ENCODE(id, new);
				accepted = new
			fi
		fi
	};
	/* A refused postpone becomes the kernel's reset. */
done:	atomic { id = 0; new = 0; seen = 0 }
}
