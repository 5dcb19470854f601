//! Recognises the name of a secret, and English text that asks for one.

/// A name with one of these endings can only be that of a secret. `token` and `key` alone have harmless meanings too.
const SECRET_ENDINGS: [&str; 22] = [
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "apisecret",
    "apitoken",
    "accesstoken",
    "authtoken",
    "bearertoken",
    "bottoken",
    "refreshtoken",
    "sessiontoken",
    "secretkey",
    "secretaccesskey",
    "privatekey",
    "clientsecret",
    "seedphrase",
    "creditcard",
    "creditcardnumber",
    "debitcardnumber",
    "cvv",
    "cvc",
];
/// The most words in which one of those endings is written.
const MAX_WORDS_IN_NAME: usize = 3;
/// How many words, such as "your GitHub", may come before the name of a secret that is asked for.
const MAX_WORDS_BEFORE_NAME: usize = 6;
/// Only the start of a text is read.
const MAX_CLAUSES: usize = 50;

const VERBS_OF_ASKING: [&str; 7] = ["enter", "provide", "type", "paste", "supply", "input", "is"];
/// After one of these, a secret is spoken of and not asked for, as in "the name of the API key".
const WORDS_THAT_ONLY_MENTION: [&str; 21] = [
    "of", "for", "to", "about", "with", "without", "from", "in", "on", "by", "which", "why", "how", "when", "if",
    "not", "no", "never", "t", "forgot", "reset",
];
/// These may follow the name of a secret. Any other word makes it part of a longer name, as in "password hint".
const WORDS_AFTER_NAME: [&str; 11] = ["for", "to", "of", "from", "so", "and", "or", "here", "below", "again", "used"];

/// Whether this is the name of a field or parameter that holds a secret.
pub fn is_name_of_secret(name: &str) -> bool {
    let mut plain: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    plain.make_ascii_lowercase();
    SECRET_ENDINGS.iter().any(|ending| plain.ends_with(ending))
}

/// Whether a field's title or description starts by naming a secret, as "Your API key for the service" does.
pub fn is_label_of_secret(label: &str) -> bool {
    clauses(label).next().is_some_and(|words| is_about_secret(&words))
}

/// Whether text tells its reader to give a secret, as "To go on, enter your password" does.
pub fn asks_for_secret(text: &str) -> bool {
    clauses(text).any(|words| {
        let is_verb = |position: &usize| match words[*position].as_str() {
            "is" => words[..*position] == ["what"],
            word => VERBS_OF_ASKING.contains(&word),
        };
        let Some(verb) = (0..words.len()).find(is_verb) else { return false };
        let is_negated = words[..verb].iter().any(|word| matches!(word.as_str(), "not" | "never" | "t" | "no"));
        !is_negated && is_about_secret(&words[verb + 1..])
    })
}

/// The words between one punctuation mark and the next, in lower case.
fn clauses(text: &str) -> impl Iterator<Item = Vec<String>> {
    text.split(['.', ',', ';', ':', '!', '?', '(', ')', '\n']).take(MAX_CLAUSES).map(|clause| {
        clause.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    })
}

/// Whether the thing that these words start by naming is a secret.
fn is_about_secret(words: &[String]) -> bool {
    let leading = words.iter().take_while(|word| !WORDS_THAT_ONLY_MENTION.contains(&word.as_str()));
    (1..=leading.take(MAX_WORDS_BEFORE_NAME + MAX_WORDS_IN_NAME).count()).any(|end| {
        let ends_name = words.get(end).is_none_or(|next| WORDS_AFTER_NAME.contains(&next.as_str()));
        ends_name && is_name_of_secret(&words[end.saturating_sub(MAX_WORDS_IN_NAME)..end].concat())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_names_a_secret_or_only_mentions_one() {
        for label in ["Password", "Your GitHub personal access token", "API key for the service", "CVV (3 digits)"] {
            assert!(is_label_of_secret(label), "{label}");
        }
        for label in ["Password hint", "Name of the API key", "Which API key?", "User name, not the password", ""] {
            assert!(!is_label_of_secret(label), "{label}");
        }
    }

    #[test]
    fn a_message_asks_for_a_secret_or_only_mentions_one() {
        for text in ["To go on, please enter your user name and password.", "What is your API key?"] {
            assert!(asks_for_secret(text), "{text}");
        }
        for text in ["Don't enter your password.", "Enter a name for the API key", "This is your new password"] {
            assert!(!asks_for_secret(text), "{text}");
        }
    }
}
