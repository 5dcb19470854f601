//! Puts the end of a span of time shortly after its start, as most tools refuse any other.

use serde_json::{Map, Value};

use crate::server::fuzz::days;
use crate::tools::words;

const STARTS: &str = "start started begin from since in checkin arrival departure";
const ENDS: &str = "end ended finish to until out checkout return due";
const DATE_BYTES: usize = "2033-01-03".len();

/// How many days the span of a read has.
const LONG_DAYS: i64 = 28;

/// A read's span `is_long`, so that much falls in it. `is_fixed` says whether a member must keep its value.
pub fn put_in_order(object: &mut Map<String, Value>, is_long: bool, is_fixed: impl Fn(&str) -> bool) {
    let named = |list: &str| {
        let mut texts = object.iter().filter_map(|(name, value)| Some((name, value.as_str()?)));
        let found = texts.find(|(name, text)| words::any_in(&words::stems(name), list) && moved(text, 1).is_some());
        found.map(|(name, text)| (name.clone(), text.to_owned()))
    };
    let (Some((start_name, start)), Some((end_name, end))) = (named(STARTS), named(ENDS)) else { return };
    let moved = |text: &str, direction: i64| {
        if is_long {
            Some(days::moved(text, direction * LONG_DAYS)? + &text[DATE_BYTES..])
        } else {
            moved(text, direction)
        }
    };
    let (name, text) = match [is_fixed(&start_name), is_fixed(&end_name)] {
        _ if start_name == end_name => return,
        [_, false] => (end_name, moved(&start, 1)),
        [false, true] => (start_name, moved(&end, -1)),
        [true, true] => return,
    };
    object.extend(text.map(|text| (name, text.into())));
}

/// A time an hour on, or else a date two days on. With a `direction` of -1, it goes back.
fn moved(text: &str, direction: i64) -> Option<String> {
    let is_dated = days::moved(text, 0).is_some();
    let hour_at = if is_dated { DATE_BYTES + 1 } else { 0 };
    let hour = text.get(hour_at..hour_at + 3).and_then(|hour| hour.strip_suffix(':')?.parse::<i64>().ok());
    match hour.map(|hour| hour + direction) {
        Some(hour @ 0..24) => Some(format!("{}{hour:02}{}", &text[..hour_at], &text[hour_at + 2..])),
        Some(hour) => {
            let (day, hour) = (days::moved(text, direction)?, hour.rem_euclid(24));
            Some(format!("{day}{}{hour:02}{}", &text[DATE_BYTES..hour_at], &text[hour_at + 2..]))
        }
        None => Some(days::moved(text, direction * 2)? + &text[DATE_BYTES..]),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_free_end_of_a_span_follows_the_other() {
        for (start, end, fixed, expected) in [
            ("2031-12-31T23:30:00Z", "2024-05-06T10:00:00Z", "", ["2031-12-31T23:30:00Z", "2032-01-01T00:30:00Z"]),
            ("2031-03-10", "2032-03-01", "endsAt", ["2032-02-28", "2032-03-01"]),
            ("16:00", "09:00", "", ["16:00", "17:00"]),
            ("Oslo", "Rome", "", ["Oslo", "Rome"]),
        ] {
            let mut object = Map::from_iter([("startsAt".to_owned(), json!(start)), ("endsAt".to_owned(), json!(end))]);
            put_in_order(&mut object, false, |name| name == fixed);
            assert_eq!([&object["startsAt"], &object["endsAt"]], expected.map(Value::from).each_ref());
        }
    }
}
