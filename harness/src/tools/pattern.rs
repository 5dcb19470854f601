//! Makes short text that a regular expression matches, for a schema with a `pattern`.

use fastrand::Rng;
use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind};

use super::text::MAX_LENGTH;

/// Bounds the work for a pattern with nested repetitions that write nothing.
const MAX_STEPS: usize = 4 * MAX_LENGTH;

/// Text that `pattern` matches, with at least `min_length` characters if the pattern can be stretched that far.
pub fn matching_text(pattern: &str, min_length: usize) -> Option<String> {
    let parsed = regex_syntax::parse(pattern).ok()?;
    let shortest = generate(&parsed, 0, None)?;
    generate(&parsed, min_length.saturating_sub(shortest.chars().count()), None)
}

/// Another such text each time.
pub fn random_text(pattern: &str, rng: &mut Rng) -> Option<String> {
    generate(&regex_syntax::parse(pattern).ok()?, rng.usize(..12), Some(rng.fork()))
}

fn generate(pattern: &Hir, extra_repeats: usize, rng: Option<Rng>) -> Option<String> {
    let mut generator = Generator { text: String::new(), extra_repeats, steps_left: MAX_STEPS, rng };
    generator.write(pattern)?;
    Some(generator.text)
}

struct Generator {
    text: String,
    /// How many repeats beyond their minimum are still to be spread over the pattern's repetitions.
    extra_repeats: usize,
    steps_left: usize,
    /// Without it, every choice is the first.
    rng: Option<Rng>,
}

impl Generator {
    /// Appends text that matches `part`. Returns `None` if it cannot, or not within the limits.
    fn write(&mut self, part: &Hir) -> Option<()> {
        if self.steps_left == 0 || self.text.len() > MAX_LENGTH {
            return None;
        }
        self.steps_left -= 1;
        match part.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(literal) => self.text.push_str(std::str::from_utf8(&literal.0).ok()?),
            HirKind::Class(Class::Unicode(class)) => {
                let printable = (' '..='~').filter(|c| is_member(class, *c)).collect::<Vec<_>>();
                let random = self.rng.as_mut().and_then(|rng| rng.choice(printable));
                self.text.push(random.or_else(|| readable_member(class))?);
            }
            HirKind::Class(Class::Bytes(_)) => return None,
            HirKind::Repetition(repetition) => {
                let room = repetition.max.map_or(usize::MAX, |max| (max - repetition.min) as usize);
                let most = room.min(self.extra_repeats);
                let extra = self.rng.as_mut().map_or(most, |rng| rng.usize(..=most));
                self.extra_repeats -= extra;
                for _ in 0..repetition.min as usize + extra {
                    self.write(&repetition.sub)?;
                }
            }
            HirKind::Capture(group) => self.write(&group.sub)?,
            HirKind::Concat(parts) => {
                for part in parts {
                    self.write(part)?;
                }
            }
            HirKind::Alternation(alternatives) => {
                let position = self.rng.as_mut().map_or(0, |rng| rng.usize(..alternatives.len().max(1)));
                self.write(alternatives.get(position)?)?;
            }
        }
        Some(())
    }
}

fn is_member(class: &ClassUnicode, wanted: char) -> bool {
    class.iter().any(|range| (range.start()..=range.end()).contains(&wanted))
}

/// A letter or a digit if the class has one of the usual ones, and otherwise its first character.
fn readable_member(class: &ClassUnicode) -> Option<char> {
    let first = class.iter().next()?.start();
    Some(['a', '1', 'A'].into_iter().find(|c| is_member(class, *c)).unwrap_or(first))
}
