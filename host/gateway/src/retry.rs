//! Whether a failed attempt is worth another, and after how long.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

use crate::Class;

const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_mins(1);

/// A server that asks for more is out, and a fallback takes over.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_mins(5);

/// A server that takes no connection is plainly down, and the user should hear that soon.
const UNREACHABLE_RETRIES: u32 = 2;

/// What a server says about trying again.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Advice {
    retry: Option<bool>,
    pub(crate) wait: Option<Duration>,
}

impl Advice {
    pub(crate) fn forbids_retry(self) -> bool {
        self.retry == Some(false)
    }

    pub(crate) fn read(headers: &HeaderMap, now: SystemTime) -> Self {
        let text = |name| headers.get(name)?.to_str().ok();
        let span = |name, per_second: f64| {
            let count = text(name)?.parse::<f64>().ok().filter(|n| *n >= 0.0)?;
            Some(Duration::try_from_secs_f64(count / per_second).unwrap_or(Duration::MAX))
        };
        let date = || {
            let then = httpdate::parse_http_date(text("retry-after")?).ok()?;
            then.duration_since(now).ok()
        };
        Self {
            retry: text("x-should-retry").and_then(|said| said.parse().ok()),
            wait: span("retry-after-ms", 1000.0)
                .or_else(|| span("retry-after", 1.0))
                .or_else(date),
        }
    }
}

/// How long to wait before the next attempt, if there is to be one.
pub(crate) fn wait(class: Class, advice: Advice, retried: u32, retries: u32) -> Option<Duration> {
    let wait = advice.wait.unwrap_or_else(|| backoff(retried));
    (retried < allowed(class, advice, retries) && wait <= LONGEST_WAIT).then_some(wait)
}

/// How many of a model's `retries` this kind of failure is worth.
pub(crate) fn allowed(class: Class, advice: Advice, retries: u32) -> u32 {
    match class {
        Class::Quota | Class::BadKey | Class::TooLong | Class::Abandoned => 0,
        Class::Rejected if advice.retry != Some(true) => 0,
        _ if advice.forbids_retry() => 0,
        Class::Unreachable => retries.min(UNREACHABLE_RETRIES),
        _ => retries,
    }
}

/// The wait after a server's error that was charged.
pub(crate) fn after_a_loss(retried: u32) -> Duration {
    Duration::from_secs(20)
        .saturating_mul(3_u32.saturating_pow(retried))
        .min(LONGEST_WAIT)
}

/// Doubles, less up to a half at random so that concurrent callers drift apart.
fn backoff(retried: u32) -> Duration {
    let full = FIRST_WAIT.saturating_mul(2_u32.saturating_pow(retried));
    full.min(LONGEST_BACKOFF)
        .mul_f64(1.0 - fastrand::f64() / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn advice(headers: &[(&'static str, &str)]) -> Advice {
        let headers = headers.iter();
        let headers = headers.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        Advice::read(&headers.collect(), SystemTime::UNIX_EPOCH)
    }

    #[test]
    fn a_wait_is_read_in_each_of_its_forms() {
        let milliseconds = |headers| advice(headers).wait.map(|wait| wait.as_millis());
        assert_eq!(milliseconds(&[("retry-after", "1.5")]), Some(1500));
        let both = [("retry-after", "9"), ("retry-after-ms", "250")];
        assert_eq!(milliseconds(&both), Some(250));
        let date = [("retry-after", "Thu, 01 Jan 1970 00:00:07 GMT")];
        assert_eq!(milliseconds(&date), Some(7000));
        assert_eq!(milliseconds(&[("retry-after", "-1")]), None);
        assert_eq!(milliseconds(&[("retry-after", "NaN")]), None);
    }

    #[test]
    fn a_wait_of_hours_is_an_outage() {
        for seconds in ["7200", "1e300"] {
            let advice = advice(&[("retry-after", seconds)]);
            assert_eq!(wait(Class::RateLimit, advice, 0, 4), None);
        }
    }

    #[test]
    fn the_server_has_the_last_word_except_on_a_spent_quota() {
        let (yes, no) = (
            advice(&[("x-should-retry", "true")]),
            advice(&[("x-should-retry", "false")]),
        );
        assert!(wait(Class::Rejected, yes, 0, 4).is_some());
        assert!(wait(Class::Overload, no, 0, 4).is_none());
        assert!(wait(Class::Quota, yes, 0, 4).is_none());
    }

    #[test]
    fn backing_off_doubles_up_to_a_minute() {
        for (retried, seconds) in [(0, 1.0), (3, 8.0), (99, 60.0)] {
            assert!((seconds / 2.0..=seconds).contains(&backoff(retried).as_secs_f64()));
        }
    }
}
