//! Picks a few entries to stand for a long list.

/// At most `limit` of `count` positions, picked evenly from the first to the last.
pub fn positions(count: usize, limit: usize) -> impl Iterator<Item = usize> {
    let picked = limit.min(count);
    (0..picked).map(move |index| index * (count - 1) / (picked - 1).max(1))
}

/// At most `limit` entries, picked evenly from the first to the last.
pub fn entries<T>(all: &[T], limit: usize) -> impl Iterator<Item = &T> {
    positions(all.len(), limit).map(|position| &all[position])
}
