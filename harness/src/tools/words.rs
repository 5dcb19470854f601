//! Splits names into words, whatever their naming style, so that `taskId` and `task_ids` can be compared.

/// The words of a name or a sentence, in lower case.
pub fn split(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in name.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()) {
        let mut start = 0;
        for (before, pair) in part.as_bytes().windows(2).enumerate() {
            if pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase() {
                words.push(part[start..=before].to_lowercase());
                start = before + 1;
            }
        }
        words.push(part[start..].to_lowercase());
    }
    words
}

/// The same, with plurals made singular.
pub fn stems(name: &str) -> Vec<String> {
    split(name).into_iter().map(singular).collect()
}

fn singular(word: String) -> String {
    for (plural, singular) in
        [("ies", "y"), ("sses", "ss"), ("ches", "ch"), ("xes", "x"), ("ss", "ss"), ("us", "us"), ("s", "")]
    {
        if let Some(stem) = word.strip_suffix(plural).filter(|stem| stem.len() > 1) {
            return format!("{stem}{singular}");
        }
    }
    word
}

/// Whether any of `words` starts with one in `list`, whose words are separated by spaces.
pub fn any_starts_with(words: &[String], list: &str) -> bool {
    list.split(' ').any(|start| words.iter().any(|word| word.starts_with(start)))
}

/// Whether any of `words` is in `list`, whose words are separated by spaces.
pub fn any_in(words: &[String], list: &str) -> bool {
    list.split(' ').any(|listed| words.iter().any(|word| word == listed))
}
