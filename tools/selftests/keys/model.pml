/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A Spin model of the keyed protocol. It runs set, mark, kick and claim, as the uapi
 * header gives them, against the scans and visits of module/core/keys. There are two
 * setters. The first may stop for good at any step, and a rescan may follow.
 *
 * Each agent's stores wait in a buffer of its own, and reach memory in order at
 * any later time. Only a barrier makes it wait for them. There are three pairs:
 *
 *   a setter's     orders                 the kernel's      orders
 *   swap_barrier   deadline, then bound   visit_barrier     bound and mark, then deadlines
 *   mark_barrier   a level, then above    scan_barrier      a level, then below
 *   top_barrier    top, then next_look    publish_barrier   next_look, then top
 *
 * Four more safeguards can be taken out:
 *
 *   every_level    a marker goes on past a mark that it finds
 *   clock_first    the cursor stops at the time that was read before the scan
 *   afresh_visit   a marked line's old bound is ignored
 *   rescan_sweep   a rescan visits every line
 *
 * Times are ticks. Keys 0 and 1 share a line, and key 2 has another. The marks
 * have two levels, since each further one repeats the same pair. The kick for a
 * count of marked lines is left out: it is a hint, and could only hide a fault.
 *
 * The environment chooses the search, so that one build serves them all:
 *
 *   WITHOUT   a safeguard to take out, which must make an assertion fail
 *   KEY       the second setter's key
 *   CUT       1 if a slice may end at any step, and not only at a ticket
 *   KILL      1 if the first setter may be killed, and a rescan follow
 *   REALTIME  1 for the clock that may step back
 */
hidden byte swap_barrier, mark_barrier, top_barrier, visit_barrier, scan_barrier, publish_barrier;
hidden byte every_level, clock_first, afresh_visit, rescan_sweep;
hidden byte KEY, CUT, KILL, REALTIME;

c_code {
\#define KEEP(name)	name = strcmp(getenv("WITHOUT") ?: "", #name) != 0
\#define TAKE(name)	name = atoi(getenv(#name) ?: "0")

	static void choose(void)
	{
		KEEP(swap_barrier); KEEP(mark_barrier); KEEP(top_barrier);
		KEEP(visit_barrier); KEEP(scan_barrier); KEEP(publish_barrier);
		KEEP(every_level); KEEP(clock_first); KEEP(afresh_visit); KEEP(rescan_sweep);
		TAKE(KEY); TAKE(CUT); TAKE(KILL); TAKE(REALTIME);
	}
}

#define END		2	/* the clock's last value */
#define NEVER		7
#define MIN(a, b)	((a) < (b) -> (a) : (b))

/* These are the words of the shared mapping. */
#define WORD(key)	(key)
#define BOUND(line)	(3 + (line))
#define MARK(line)	(5 + (line))
#define TOP		7
#define NEXT_SCAN	8
byte memory[9] = { NEVER, NEVER, NEVER, NEVER, NEVER, 0, 0, 0, NEVER };

/* Each setter has a store buffer, and the kernel has the last one. */
#define KERNEL		2
#define DEPTH		3
typedef Buffer { byte count, place[DEPTH], value[DEPTH] };
Buffer buffer[3];
hidden byte i;

bool chosen, stepped, dead, kicking[2];

/* Only the kernel uses these. */
byte tick, cursor, scan_time, planned = NEVER, armed = NEVER, filed[2] = NEVER;
bool scanning, asked, rescan, due;
bool asleep = true;		/* only its hrtimer or a kick will run it again */

/* The assertions use these, which have an entry for each key. */
byte deadline[3] = NEVER;	/* the last one stored */
byte writer[3];			/* 1 + the setter that has yet to finish with it */
bool offered[3];		/* a ticket has been made for it */
bool ahead[3];			/* it lay ahead when its set returned */

inline drain_one(who)
{
	memory[buffer[who].place[0]] = buffer[who].value[0];
	for (i : 1 .. DEPTH - 1) {
		buffer[who].place[i - 1] = buffer[who].place[i];
		buffer[who].value[i - 1] = buffer[who].value[i]
	};
	buffer[who].place[DEPTH - 1] = 0;
	buffer[who].value[DEPTH - 1] = 0;
	buffer[who].count--
}

inline drain(who)
{
	do
	:: buffer[who].count -> drain_one(who)
	:: else -> break
	od;
	skip
}

/* Store a value, and then make a barrier if @fenced. Use this inside a d_step. */
inline store(who, where, what, fenced)
{
	if
	:: buffer[who].count == DEPTH -> drain_one(who)
	:: else
	fi;
	buffer[who].place[buffer[who].count] = where;
	buffer[who].value[buffer[who].count] = what;
	buffer[who].count++;
	if
	:: fenced -> drain(who)
	:: else
	fi
}

/* Load a value. An agent sees its own buffered stores. Use this inside a d_step. */
inline load(who, where, into)
{
	into = memory[where];
	for (i : 0 .. DEPTH - 1) {
		into = (i < buffer[who].count && buffer[who].place[i] == where ->
			buffer[who].value[i] : into)
	};
	skip
}

#define OWED(key)	(deadline[key] != NEVER && !writer[key] && !offered[key])
#define WAKES_FOR(key)	(armed <= deadline[key] || (!REALTIME && armed <= tick + 1))
#define SAFE(key)	(!OWED(key) || WAKES_FOR(key))
#define IN_TURN(key)	(!OWED(key) || !ahead[key] || cursor <= deadline[key])

hidden byte none_lost, in_order, never_early;

inline check()
{
	none_lost = !asleep || (SAFE(0) && SAFE(1) && SAFE(2));
	in_order = IN_TURN(0) && IN_TURN(1) && IN_TURN(2);
	assert(none_lost);
	assert(in_order)
}

inline put()
{
	store(me, WORD(key), time, swap_barrier);
	deadline[key] = time;
	writer[key] = 1 + me;
	offered[key] = false;
	ahead[key] = false
}

inline mark(byte_at, barrier)
{
	if
	:: !seen -> store(me, byte_at, 1, barrier)
	:: else
	fi
}

/* These are steps 2 to 5 of setting a key, as the uapi header numbers them. */
inline announce()
{
	d_step { load(me, BOUND(key / 2), seen); seen = time < seen };
	if
	:: d_step { seen -> load(me, MARK(key / 2), seen) };
		d_step { mark(MARK(key / 2), mark_barrier) };
		d_step {
			if
			:: seen && !every_level
			:: else -> load(me, TOP, seen)
			fi
		};
		d_step { mark(TOP, top_barrier) };
		d_step { load(me, NEXT_SCAN, seen); kicking[me] = time < seen; seen = 0 }
	:: else
	fi
}

/* The first setter sets key 0. The second sets KEY, or claims the first one's ticket. */
active [2] proctype setter() provided (chosen && (_pid || !dead))
{
	byte me = _pid, key, time, seen;

	atomic {
		if
		:: key = me * KEY
		:: me && offered[0] && memory[WORD(0)] == deadline[0]	/* a claim that wins */
		fi;
		select(time : 1 .. END);
		put()
	};
	announce();
	d_step {
		!kicking[me];
		if
		:: writer[key] == 1 + me -> writer[key] = 0; ahead[key] = time > tick
		:: else
		fi;
		check();
		key = 0;
		time = 0
	}
}

active proctype hardware()
{
	do
	:: d_step { buffer[0].count -> drain_one(0) }
	:: d_step { buffer[1].count -> drain_one(1) }
	:: d_step { buffer[KERNEL].count -> drain_one(KERNEL) }
	od
}

/* The rest is the kernel. Its inlines follow the functions of module/core/keys/scan.c. */

#define FILED		MIN(filed[0], filed[1])
#define NEXT_TICK	(scanning || asked -> scan_time : MIN(FILED, planned))
#define BEHIND		(NEXT_TICK <= tick)
#define WORK_LEFT	(BEHIND || cursor < scan_time)

inline check_key(key)
{
	load(KERNEL, WORD(key), seen);
	if
	:: seen > cursor -> next = MIN(next, seen)
	:: seen <= cursor && seen >= from ->
		never_early = seen <= tick;
		assert(never_early);
		due = true;
		offered[key] = offered[key] || seen == deadline[key];
		ahead[key] = ahead[key] && !offered[key]
	:: else
	fi;
	seen = 0
}

inline line_visit(afresh)
{
	d_step {
		load(KERNEL, BOUND(line), from);
		from = (afresh && afresh_visit -> 0 : from);
		filed[line] = NEVER;
		next = NEVER;
		store(KERNEL, BOUND(line), NEVER, visit_barrier)
	};
	d_step { check_key(2 * line) };
	d_step {
		if
		:: line == 0 -> check_key(1)
		:: else
		fi;
		if
		:: next != NEVER -> store(KERNEL, BOUND(line), next, false)
		:: else
		fi;
		filed[line] = next;
		line = 0; from = 0; next = 0
	}
}

/* Do a rescan's sweep, and then walk the marks. @sweep and @pending have a bit for each line. */
inline keys_scan()
{
	if
	:: d_step { sweep -> line = !(sweep & 1); sweep = sweep & (sweep - 1) };
	   line_visit(true)
	:: d_step { !sweep && root -> root = false; load(KERNEL, TOP, top) }
	:: d_step { !sweep && top -> top = false; store(KERNEL, TOP, 0, scan_barrier) };
	   d_step { load(KERNEL, MARK(0), pending) };
	   d_step { load(KERNEL, MARK(1), seen); pending = pending | seen << 1; seen = 0 }
	:: d_step {
		!sweep && pending;
		line = !(pending & 1);
		pending = pending & (pending - 1);
		store(KERNEL, MARK(line), 0, false)
	   };
	   line_visit(true)
	:: d_step {
		!sweep && !root && !top && !pending;
		scanning = false;
		tick = (clock_first -> tick : END);
		scan_time = (clock_first -> scan_time : END)
	   }
	fi
}

inline keys_begin_round()
{
	scan_time = tick;
	planned = (planned <= tick -> NEVER : planned);
	sweep = (rescan -> 3 : 0);
	load(KERNEL, TOP, seen);
	scanning = rescan || seen;
	root = scanning;
	asked = false;
	rescan = false;
	seen = 0
}

/* A run ends by storing the time of the next scan, which is how publishing begins. */
inline keys_run()
{
	do
	:: scanning -> keys_scan()
	:: d_step {
		!scanning && FILED <= scan_time;
		line = filed[1] < filed[0];
		cursor = (FILED > cursor -> FILED : cursor);
		check()
	   };
	   line_visit(false)
	:: d_step {
		!scanning && FILED > scan_time && WORK_LEFT;
		cursor = scan_time;
		check();
		if
		:: asked || BEHIND -> keys_begin_round()
		:: else
		fi
	   }
	:: d_step { CUT || due || !WORK_LEFT -> store_next_scan(publish_barrier) }; break
	od
}

/* Set @seen to whether the next scan is now later than the setters were told. */
inline store_next_scan(fenced)
{
	next = (due || BEHIND || (!REALTIME && NEXT_TICK == tick + 1) -> 0 : NEXT_TICK);
	load(KERNEL, NEXT_SCAN, seen);
	if
	:: next != seen -> store(KERNEL, NEXT_SCAN, next, fenced && next > seen)
	:: else
	fi;
	seen = next > seen;
	next = 0
}

inline keys_publish()
{
	atomic {
		if
		:: seen -> load(KERNEL, TOP, seen)
		:: else
		fi
	};
	d_step {
		if
		:: seen ->
			asked = asked || REALTIME;
			planned = (REALTIME -> planned : tick + 1);
			store_next_scan(false)
		:: else
		fi;
		seen = 0
	}
}

/* Whoever takes the lock sees the last holder's stores, and reads the clock. */
inline lock()
{
	if
	:: skip
	:: tick < END -> select(tick : tick + 1 .. END)
	:: REALTIME && tick && !stepped -> tick = 0; stepped = true
	fi;
	atomic {
		drain(KERNEL);
		asleep = false;
		armed = NEVER;
		scan_time = MIN(scan_time, tick);
		cursor = MIN(cursor, tick)
	}
}

inline keys_kick(who)
{
	drain(who);
	kicker = 1 + who;
	asked = true;
	lock();
	if
	:: planned = MIN(planned, tick + 1)	/* the second kick of a tick */
	:: skip
	fi
}

/* The first setter is killed, and whoever reaps it calls for a rescan. */
inline keys_rescan()
{
	drain(0);
	lock();
	dead = true;
	kicking[0] = false;
	writer[0] = 0;
	rescan = rescan_sweep;
	asked = true
}

/* The kernel is one process, because the wheel's lock serialises all of these steps. */
active proctype kernel()
{
	byte line, from, next, seen, sweep, pending, kicker;
	bool root, top;

	do
	:: if
	   :: atomic { armed <= END -> tick = armed; lock() }
	   :: atomic { due || BEHIND -> lock(); due = false; asked = true }	/* a read */
	   :: atomic { kicking[0] -> keys_kick(0) }
	   :: atomic { kicking[1] -> keys_kick(1) }
	   :: atomic { KILL && writer[0] == 1 -> keys_rescan() }
	   fi;
	   keys_run();
	   keys_publish();
	   d_step {
		asleep = !due && !BEHIND;
		armed = (asleep -> NEXT_TICK : NEVER);
		kicking[0] = kicking[0] && kicker != 1;
		kicking[1] = kicking[1] && kicker != 2;
		kicker = 0;
		check()
	   }
	od
}

init {
	atomic { c_code { choose(); }; chosen = true };
	false	/* or every state would come twice: before and after this process ends */
}
