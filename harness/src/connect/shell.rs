//! Words of a command line, as the platform's usual shell writes them: a POSIX shell, or on Windows PowerShell.

/// PowerShell takes each of these for a single quote.
const SINGLE_QUOTES: [char; 5] = ['\'', '\u{2018}', '\u{2019}', '\u{201a}', '\u{201b}'];

pub fn shell_word(word: &str) -> String {
    if cfg!(windows) {
        return powershell_word(word);
    }
    shlex::Quoter::new().allow_nul(true).quote(word).map_or_else(|_| word.to_owned(), Into::into)
}

/// One word: `text`, and then the value of an environment variable. The variable's name needs no quotes.
pub fn word_ending_in_variable(text: &str, variable: &str) -> String {
    if cfg!(windows) {
        return format!("({} + $env:{variable})", in_single_quotes(text));
    }
    match text.strip_suffix('=') {
        Some(name) => format!("{}=\"${variable}\"", shell_word(name)),
        None => format!("{}\"${variable}\"", shell_word(text)),
    }
}

/// The words of a command that a user has written as one text. On Windows a backslash belongs to a path.
pub fn split(line: &str) -> Option<Vec<String>> {
    if cfg!(windows) { split_keeping_backslashes(line) } else { shlex::split(line) }
}

fn split_keeping_backslashes(line: &str) -> Option<Vec<String>> {
    // No command line holds this character.
    const STAND_IN: &str = "\0";
    let words = shlex::split(&line.replace('\\', STAND_IN))?;
    Some(words.iter().map(|word| word.replace(STAND_IN, "\\")).collect())
}

/// Double quotes are used where they are safe, as `cmd.exe` reads those too.
fn powershell_word(word: &str) -> String {
    let has_only = |others: &str| word.chars().all(|it| it.is_alphanumeric() || others.contains(it));
    // PowerShell would cut `-a.b` in two.
    let is_misread = word.starts_with('-') && word.contains(['.', ':']);
    if !word.is_empty() && has_only("_-./\\:=+") && !is_misread {
        word.to_owned()
    } else if has_only("_-./\\:=+ ,;*?#@~&|<>()[]{}'") && !word.ends_with('\\') {
        format!("\"{word}\"")
    } else {
        in_single_quotes(word)
    }
}

fn in_single_quotes(text: &str) -> String {
    let doubled = text.chars().flat_map(|it| std::iter::repeat_n(it, 1 + usize::from(SINGLE_QUOTES.contains(&it))));
    format!("'{}'", doubled.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_stays_one_text_in_powershell() {
        for (word, written) in [
            (r"C:\app\server.js", r"C:\app\server.js"),
            ("a note is kept", r#""a note is kept""#),
            ("DB={temp_dir}", r#""DB={temp_dir}""#),
            ("", r#""""#),
            ("$(calc) it's", "'$(calc) it''s'"),
            ("a\u{2019}; calc", "'a\u{2019}\u{2019}; calc'"),
            ("\u{201d}; calc", "'\u{201d}; calc'"),
        ] {
            assert_eq!(powershell_word(word), written);
        }
    }

    #[test]
    fn a_path_keeps_its_backslashes() {
        let words = split_keeping_backslashes(r#""C:\Program Files\node.exe" \\host\server.js"#).unwrap();
        assert_eq!(words, [r"C:\Program Files\node.exe", r"\\host\server.js"]);
    }
}
