# SPDX-License-Identifier: GPL-2.0
"""Jobs on a schedule, and the times of a rule."""
import os
import pathlib
import struct
import tempfile
import zoneinfo
from datetime import UTC, datetime, timedelta, timezone
from itertools import islice
from typing import Any
from unittest import mock

from support import SECOND, JobCase, in_loop
from tickwheel import next_times

HOUR = 3600
DAY = 24 * HOUR
ZONE = "Test/Berlin"


class ZoneCase(JobCase):
    """A test with a zone of its own, because a guest may have no tzdata."""

    def setUp(self) -> None:
        super().setUp()
        root = self.enterContext(tempfile.TemporaryDirectory())
        self.zone_file = pathlib.Path(root, ZONE)
        self.zone_file.parent.mkdir()
        block = struct.pack(">4sc15x6IiBB4s", b"TZif", b"2", 0, 0, 0, 0, 1, 4, HOUR, 0, 0, b"CET")
        self.zone_file.write_bytes(2 * block + b"\nCET-1CEST,M3.5.0,M10.5.0/3\n")
        self.enterContext(mock.patch.dict(os.environ, TZDIR=root))

    def zone_info(self, key: str | None) -> zoneinfo.ZoneInfo:
        with self.zone_file.open("rb") as file:
            return zoneinfo.ZoneInfo.from_file(file, key)


class Times(ZoneCase):
    def times(self, rule: str, after: str, zone: Any = ZONE) -> list[datetime]:
        return list(islice(next_times(rule, zone, after=datetime.fromisoformat(after)), 3))

    def test_skipped_time_is_at_the_end_of_the_gap(self) -> None:
        for zone in ZONE, self.zone_info(ZONE):
            self.assertEqual([str(t) for t in self.times("30 2 * * *", "2031-03-29T00:00Z", zone)],
                             ["2031-03-29 02:30:00+01:00", "2031-03-30 03:00:00+02:00",
                              "2031-03-31 02:30:00+02:00"])

    def test_times_in_a_repeated_hour_are_an_hour_apart(self) -> None:
        first, second, _ = self.times("30 * * * *", "2031-10-26T01:45+02:00")
        self.assertEqual((first.hour, second.hour, second - first), (2, 2, timedelta(hours=1)))

    def test_first_time_is_strictly_after(self) -> None:
        self.assertEqual(self.times("@daily", "2200-01-01T23:59:59.999999Z", UTC)[0].day, 2)
        self.assertEqual(self.times("@daily", "2200-01-02T00:00Z", UTC)[0].day, 3)

    def test_defaults_are_now_and_the_local_zone(self) -> None:
        with mock.patch.dict(os.environ, TZ=ZONE):
            before = datetime.now(UTC)
            time = next(next_times("0 0 1 1 *"))
        self.assertEqual(time.utcoffset(), timedelta(hours=1))
        self.assertTrue(before < time < before + timedelta(days=367))

    def test_times_run_from_1970_to_2262(self) -> None:
        self.assertEqual([t.year for t in self.times("@yearly", "2260-06-01T00:00Z")], [2261, 2262])
        for date, words in ("1969-01-01T00:00Z", "1970"), ("9000-01-01T00:00Z", "2262"):
            self.assertRaisesRegex(ValueError, words, self.times, "@daily", date)


class Schedules(ZoneCase):
    def test_job_shows_its_rule_and_zone_apart_from_its_data(self) -> None:
        self.assertFalse(self.jobs.schedule("job", "0  3 * * MON-fri", b"a b\0", zone=ZONE))
        self.assertEqual(self.get("job").deadline_ns, 2 * HOUR * SECOND)
        self.jobs.advance_ns(2 * HOUR * SECOND)
        shown = [self.get("job"), *self.jobs.pending()]
        with self.take() as taken:
            self.assertEqual([(job.rule, job.zone, job.data) for job in (*shown, taken)],
                             3 * [("0 3 * * mon-fri", ZONE, b"a b\0")])
        self.jobs.put("job", 1)
        self.assertEqual((self.get("job").rule, self.get("job").zone), (None, None))

    def test_missed_times_become_one_run(self) -> None:
        self.jobs.schedule("job", "0 3 * * *", zone=UTC)
        self.jobs.advance_ns(3 * DAY * SECOND)
        with self.take() as job:
            self.assertEqual((job.count, job.deadline_ns), (3, 3 * HOUR * SECOND))
        self.assertEqual((self.work(3 * HOUR - 1), self.work(1)), ([], ["job"]))

    @in_loop
    async def test_repeating_it_keeps_a_due_time(self) -> None:
        self.jobs.schedule("job", "@daily", "old", zone=ZONE)
        self.jobs.advance_ns(DAY * SECOND)
        self.assertTrue(
            await self.jobs.schedule_async("job", "@daily", "new", zone=self.zone_info(ZONE)))
        self.assertEqual((self.get("job").data, self.work(0)), (b"new", ["job"]))
        self.jobs.schedule("job", "@hourly", zone=ZONE)
        self.assertEqual(self.work(HOUR), ["job"])

    def test_local_zone_is_kept_by_name(self) -> None:
        with mock.patch.dict(os.environ, TZ=ZONE):
            self.jobs.schedule("job", "@daily")
        self.assertEqual(self.get("job").zone, ZONE)

    def test_mistakes_name_their_cause(self) -> None:
        mistakes: list[tuple[Any, Any, type[Exception], str]] = [
            ("60 * * * *", UTC, ValueError, "minute"), ("0 24 * * *", UTC, ValueError, "hour"),
            ("0 0 * * fry", UTC, ValueError, "weekday"), ("0 0 30 2 *", UTC, ValueError, "never"),
            ("@daily", "Mars/Base", ValueError, "Mars/Base"), ("@daily\0", UTC, ValueError, "null"),
            ("@daily", timezone(timedelta(hours=1)), ValueError, "no name"),
            ("@daily", self.zone_info(None), ValueError, "no name"),
            ("@daily", 1, TypeError, "zone"), (60, UTC, TypeError, "rule")]
        for rule, zone, kind, words in mistakes:
            self.assertRaisesRegex(kind, words, self.jobs.schedule, "job", rule, zone=zone)
            self.assertRaisesRegex(kind, words, next_times, rule, zone)
        self.assertIsNone(self.jobs.get("job"))

    def test_data_leaves_room_for_the_rule(self) -> None:
        self.jobs.schedule("job", "@daily", bytes(3840), zone=UTC)
        with self.assertRaisesRegex(ValueError, "at most 3840"):
            self.jobs.schedule("job", "@daily", bytes(3841), zone=UTC)
        self.assertEqual(self.get("job").data, bytes(3840))

    def test_clock_must_have_dates(self) -> None:
        self.assertFalse(self.job_wheel(clock="realtime").schedule("job", "@daily", zone=UTC))
        with self.assertRaisesRegex(ValueError, "monotonic clock.*realtime"):
            self.job_wheel(clock="monotonic").schedule("job", "@daily", zone=UTC)
