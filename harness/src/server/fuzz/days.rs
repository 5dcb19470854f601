//! Days that are new each time, as markers are, so that one booking does not take the place of the next.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::{Captures, Regex};

const FIRST_DAY: &str = "2033-01-03";
/// The new days end in 2059. This is a whole number of weeks.
pub const COUNT: u32 = 9800;
const DAY: Duration = Duration::from_secs(24 * 3600);

static NEW_DAY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("20(3[3-9]|[45][0-9])-[0-9]{2}-[0-9]{2}").expect("the expression is valid"));

/// The new day with this number, as `YYYY-MM-DD`.
pub fn numbered(number: u32) -> String {
    moved(FIRST_DAY, i64::from(number % COUNT)).unwrap_or_default()
}

/// The day that is so many `days` after the one with which `text` starts.
pub fn moved(text: &str, days: i64) -> Option<String> {
    let (start, distance) = (start_of(text)?, DAY * u32::try_from(days.unsigned_abs()).ok()?);
    let moment = if days < 0 { start.checked_sub(distance)? } else { start.checked_add(distance)? };
    let is_writable = moment >= SystemTime::UNIX_EPOCH && moment <= start_of("9999-12-31")?;
    is_writable.then(|| humantime::format_rfc3339_seconds(moment).to_string()[..FIRST_DAY.len()].to_owned())
}

/// Moves each new day in a text on by so many days, and leaves other dates alone.
pub fn renew(text: &str, days: u32) -> String {
    let renew = |date: &Captures<'_>| number_of(&date[0]).map_or_else(|| date[0].to_owned(), |it| numbered(it + days));
    NEW_DAY.replace_all(text, renew).into_owned()
}

/// A text with one fixed day in the place of each new one.
pub fn masked(text: &str) -> String {
    NEW_DAY.replace_all(text, FIRST_DAY).into_owned()
}

/// The number of the earliest new day in a text.
pub fn first_in(text: &str) -> Option<u32> {
    NEW_DAY.find_iter(text).filter_map(|date| number_of(date.as_str())).min()
}

fn number_of(date: &str) -> Option<u32> {
    let since = start_of(date)?.duration_since(start_of(FIRST_DAY)?).ok()?;
    Some((since.as_secs() / DAY.as_secs()) as u32 % COUNT)
}

fn start_of(text: &str) -> Option<SystemTime> {
    humantime::parse_rfc3339(&format!("{}T00:00:00Z", text.get(..FIRST_DAY.len())?)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_days_are_renewed() {
        assert_eq!(
            renew("2033-01-31T09:00 to 2032-02-29, 2040-02-30", 7),
            "2033-02-07T09:00 to 2032-02-29, 2040-02-30"
        );
        assert_eq!(renew(&numbered(COUNT - 1), 1), FIRST_DAY);
    }

    #[test]
    fn a_day_is_not_moved_out_of_what_can_be_written() {
        assert_eq!(moved("2032-02-28T10:00", 2).as_deref(), Some("2032-03-01"));
        assert_eq!([moved("9999-12-31", 1), moved("1970-01-01", -1), moved("soon", 1)], [None, None, None]);
    }
}
