//! Counts, money and times in words.

use std::time::Duration;

/// `1 round`, `2 rounds`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

/// Cents, or enough digits to show that a small amount is not nothing.
pub fn money(usd: f64) -> String {
    if usd > 0.0 && usd < 0.095 {
        format!("${usd:.4}")
    } else {
        format!("${usd:.2}")
    }
}

/// Tenths of a second while those matter, then `2m 5s`.
pub fn duration(time: Duration) -> String {
    match time.as_secs() {
        ..60 => format!("{:.1} s", time.as_secs_f64()),
        whole => humantime::format_duration(Duration::from_secs(whole)).to_string(),
    }
}

/// As [`duration`].
pub fn seconds(seconds: f64) -> String {
    duration(Duration::from_secs_f64(seconds))
}
