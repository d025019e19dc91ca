// SPDX-License-Identifier: MIT
//! Crontab rules: their times, and putting a job on one.

use std::ffi::{CString, OsStr};
use std::io::{self, ErrorKind};
use std::os::raw::c_char;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{iter, ptr};

use super::wheel::c_name;
use super::JobWheel;
use crate::clock::nanos;
use crate::sys;

/// A crontab rule in a time zone, for [`JobWheel::schedule`]. A string converts to one in the local
/// zone. It is checked when it is used.
///
/// A rule has five fields, as in `0 3 * * mon-fri`, or is `@daily` or one of its kin. A fixed time
/// runs once on a day when summer time skips or repeats it.
///
/// ```
/// use std::time::{Duration, UNIX_EPOCH};
/// use tickwheel::jobs::Rule;
///
/// let nightly = Rule::new("0 3 * * *").in_zone("UTC");
/// assert_eq!(nightly.next_after(UNIX_EPOCH)?, UNIX_EPOCH + Duration::from_secs(3 * 3600));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct Rule {
    text: String,
    zone: Option<String>,
}

impl Rule {
    /// A rule in the local zone. A job keeps the name that this zone has when the job is put.
    pub fn new(text: impl Into<String>) -> Rule {
        let (text, zone) = (text.into(), None);
        Rule { text, zone }
    }

    /// The same rule in a zone from tzdata, such as `Europe/Berlin`.
    #[must_use]
    pub fn in_zone(mut self, zone: impl Into<String>) -> Rule {
        self.zone = Some(zone.into());
        self
    }

    /// The rule without its zone. A job's rule has the spelling in which the wheel keeps it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The zone's name, or `None` for the local zone. A job's rule always has one.
    pub fn zone(&self) -> Option<&str> {
        self.zone.as_deref()
    }

    /// The rule's first time that is later than `time`.
    ///
    /// # Errors
    ///
    /// `InvalidInput` for a bad rule or an unknown zone, or if `time` is before 1970, or if the
    /// rule has no time left before 2262. Any other is about the zone's file. The message names the
    /// field or the cause.
    pub fn next_after(&self, time: SystemTime) -> io::Result<SystemTime> {
        self.to_c()?.next_after(time)
    }

    /// The rule's times after `time`, in order. It ends only after an error from
    /// [`next_after`](Rule::next_after), so `take` as many as you need.
    pub fn times_after(&self, time: SystemTime) -> impl Iterator<Item = io::Result<SystemTime>> {
        let (rule, mut last) = (self.clone(), Some(time));
        iter::from_fn(move || {
            let next = rule.next_after(last?);
            last = next.as_ref().ok().copied();
            Some(next)
        })
    }

    /// A job's rule follows its data, as "RULE ZONE".
    pub(super) fn of(job: &sys::Job) -> Option<Rule> {
        let bytes = &job.data[job.data_size as usize..][..job.rule_size as usize];
        match String::from_utf8_lossy(bytes) {
            all if all.is_empty() => None,
            // The wheel does not check a rule, so one that came by an ioctl may lack its zone.
            all => {
                let (text, zone) = all.rsplit_once(' ').unwrap_or((&all, ""));
                Some(Rule::new(text).in_zone(zone))
            }
        }
    }

    fn to_c(&self) -> io::Result<CRule> {
        let convert = |text: &str| {
            CString::new(text).map_err(|_| sys::invalid("a rule and its zone cannot have a NUL"))
        };
        Ok(CRule {
            text: convert(&self.text)?,
            zone: self.zone().map(convert).transpose()?,
        })
    }
}

impl From<&str> for Rule {
    fn from(text: &str) -> Rule {
        Rule::new(text)
    }
}

impl From<String> for Rule {
    fn from(text: String) -> Rule {
        Rule::new(text)
    }
}

impl From<&Rule> for Rule {
    fn from(rule: &Rule) -> Rule {
        rule.clone()
    }
}

/// A rule as the library takes it.
struct CRule {
    text: CString,
    zone: Option<CString>,
}

impl CRule {
    fn zone(&self) -> *const c_char {
        self.zone.as_ref().map_or(ptr::null(), |zone| zone.as_ptr())
    }

    fn next_after(&self, time: SystemTime) -> io::Result<SystemTime> {
        let too_early = |_| sys::invalid("a rule has no times before 1970; give a later time");
        let after = nanos(time.duration_since(UNIX_EPOCH).map_err(too_early)?);
        let (text, mut next, mut why) = (self.text.as_ptr(), 0, [0; sys::WHY_SIZE]);
        // SAFETY: the strings end in a NUL, the zone may be null, and a reason fits in `why`.
        let result = unsafe {
            sys::tickwheel_schedule_next(text, self.zone(), after, &mut next, why.as_mut_ptr())
        };
        let kind = match -result {
            0 => return Ok(UNIX_EPOCH + Duration::from_nanos(next)),
            libc::EINVAL | libc::ENOENT | libc::ERANGE => ErrorKind::InvalidInput,
            libc::EBADMSG => ErrorKind::InvalidData,
            errno => io::Error::from_raw_os_error(errno).kind(),
        };
        let why = why.split(|&byte| byte == 0).next().unwrap_or_default();
        Err(io::Error::new(kind, String::from_utf8_lossy(why)))
    }
}

impl JobWheel {
    /// Have a job run at each time of a rule, and tell whether the name already had a job. It never
    /// overlaps itself, and times that were missed become one run with a
    /// [`count`](super::Record::count).
    ///
    /// This is safe to repeat, so each worker can call it as it starts. With the same rule and
    /// zone, it changes only the data. Otherwise, or if the job is parked, it replaces the job.
    ///
    /// ```
    /// use std::time::Duration;
    /// use tickwheel::jobs::{JobWheel, Rule};
    ///
    /// let chores = JobWheel::manual()?; // its clock starts at 1970-01-01T00:00Z
    /// chores.schedule("report", Rule::new("@hourly").in_zone("UTC"), "sales")?;
    /// chores.advance(Duration::from_secs(3 * 3600))?;
    /// assert_eq!(chores.take(None)?.unwrap().count, 3);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`put`](JobWheel::put) and [`Rule::next_after`]. Also `InvalidInput` for over 3,840
    /// bytes of data, or on the monotonic or boot-time clock.
    pub fn schedule(
        &self,
        name: impl AsRef<OsStr>,
        rule: impl Into<Rule>,
        data: impl AsRef<[u8]>,
    ) -> io::Result<bool> {
        let (name, rule, data) = (c_name(name.as_ref())?, rule.into().to_c()?, data.as_ref());
        // A put has no words for a bad rule, and its errnos can mean other things.
        rule.next_after(SystemTime::now().max(UNIX_EPOCH))?;
        let put = sys::Put {
            name: name.as_ptr(),
            data: data.as_ptr(),
            data_size: data.len(),
            flags: sys::IF_NEW | self.sync_flag,
            schedule: rule.text.as_ptr(),
            zone: rule.zone(),
            ..sys::Put::empty()
        };
        // SAFETY: the handle is open, and all that `put` points to outlives the call.
        let result = unsafe { sys::tickwheel_job_put(self.raw(), &put) };
        match -result {
            libc::EMSGSIZE => Err(sys::invalid(
                "a job on a schedule has at most 3,840 bytes of data",
            )),
            libc::EDOM => Err(sys::invalid(
                "a schedule needs the real-time clock; use a wheel on Clock::Realtime, or convert \
                 this one with \"tickwheel save\" and \"tickwheel restore --clock realtime\"",
            )),
            _ => Ok(self.check(result)? > 0),
        }
    }
}
