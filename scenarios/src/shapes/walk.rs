//! Walks a value beside its shape. Nothing is allocated until something is wrong.

use std::fmt;

use serde_json::{Map, Value};

use super::Observer;
use super::formats::Grade;
use super::model::{
    Cases, Formatted, MAX_REQUIREMENTS, Object, Protocol, Refinement, Requirement, ResultType, Shape, ShapeRef, one_of,
};
use crate::json;

const MAX_REPORTS: u8 = 100;
const MAX_SHOWN_CHARS: usize = 60;

/// Where a value lies, as a list linked through the stack.
pub enum Path<'a> {
    Root(&'static str),
    Member(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

pub struct Walk<'a> {
    protocol: &'static Protocol,
    /// `None` while alternatives are being compared.
    observer: Option<&'a mut dyn Observer>,
    /// What a fault falls under where nothing names a better requirement.
    general: Requirement,
    tested: u64,
    reports: [u8; MAX_REQUIREMENTS],
    faults: usize,
}

impl<'a> Walk<'a> {
    pub fn new(protocol: &'static Protocol, general: Requirement, observer: &'a mut dyn Observer) -> Self {
        Walk { protocol, observer: Some(observer), general, tested: 0, reports: [0; MAX_REQUIREMENTS], faults: 0 }
    }

    pub fn finish(mut self) {
        let Some(observer) = self.observer else { return };
        while self.tested != 0 {
            let requirement = self.tested.trailing_zeros() as usize;
            self.tested &= self.tested - 1;
            if self.reports[requirement] == 0 {
                observer.held(self.protocol.requirements[requirement]);
            }
        }
    }

    /// `under` covers this value itself; what lies inside it falls back to the general requirement.
    pub fn check(&mut self, shape: &Shape, value: Option<&Value>, under: Requirement, path: &Path) {
        self.tested |= 1 << under;
        match value {
            Some(value) if shape.admits(value) => self.look_inside(shape, value, under, path),
            _ => self.fault(under, path, format_args!("expected {shape}, found {}", Shown(value))),
        }
    }

    /// Whether the method may be answered with this type of result.
    pub fn allows(&mut self, kind: &ResultType, method: &str, root: &Path) -> bool {
        self.tested |= 1 << kind.elsewhere;
        let allowed = kind.methods.iter().any(|name| name == method);
        if !allowed {
            let problem = format_args!("expected \"complete\" in a result of {method}, found {:?}", kind.name);
            self.fault(kind.elsewhere, &Path::Member(root, "resultType"), problem);
        }
        allowed
    }

    fn look_inside(&mut self, shape: &Shape, value: &Value, under: Requirement, path: &Path) {
        match (shape, value) {
            (Shape::List(item), Value::Array(items)) => {
                for (index, value) in items.iter().enumerate() {
                    self.check(item, Some(value), self.general, &Path::Index(path, index));
                }
            }
            (Shape::Object(object), Value::Object(members)) => self.object(object, members, path),
            (Shape::Either(shapes), _) => {
                if let Some(shape) = shapes.iter().find(|shape| shape.admits(value)) {
                    self.look_inside(shape, value, under, path);
                }
            }
            (Shape::Tagged { tag, words, cases, untagged }, Value::Object(members)) => {
                let found = member(members, tag);
                let case = match found {
                    Some(word) => cases.iter().find(|(name, _)| word == name).map(|(_, shape)| *shape),
                    None => *untagged,
                };
                match case {
                    Some(shape) => self.look_inside(shape, value, under, path),
                    None => self.check(words, found, under, &Path::Member(path, tag)),
                }
            }
            (Shape::Having { cases, otherwise }, Value::Object(members)) => {
                match self.closest(cases, members, value, path).or(*otherwise) {
                    Some(shape) => self.look_inside(shape, value, under, path),
                    None => {
                        let names = one_of(cases.iter().map(|(name, _)| format!("{name:?}")));
                        self.fault(under, path, format_args!("expected a member {names}, found none"));
                    }
                }
            }
            (Shape::Refined { base, refinements }, _) => {
                let before = self.faults;
                self.look_inside(base, value, under, path);
                for refinement in refinements {
                    if self.faults == before {
                        self.refine(refinement, value, path);
                    }
                }
            }
            _ => {}
        }
    }

    /// Goes through the members, not the fields: comparing a few short names is quicker than hashing them.
    fn object(&mut self, object: &Object, members: &Map<String, Value>, path: &Path) {
        let mut required = 0;
        for (name, value) in members {
            let here = Path::Member(path, name);
            if let Some(field) = object.fields.iter().find(|field| field.name == name) {
                required += usize::from(field.required);
                self.tested |= object.keys.map_or(0, |keys| 1 << keys.wrong);
                self.check(field.shape, Some(value), field.under.unwrap_or(self.general), &here);
                continue;
            }
            if let Some(keys) = &object.keys {
                self.graded(keys, keys.format.grade_text(name), &here, format_args!("the name {}", Quoted(name)));
            }
            if let Some(shape) = object.values {
                self.check(shape, Some(value), self.general, &here);
            }
        }
        if required < object.required {
            for field in object.fields.iter().filter(|field| field.required && !members.contains_key(field.name)) {
                self.check(field.shape, None, field.under.unwrap_or(self.general), &Path::Member(path, field.name));
            }
        }
    }

    /// Of the cases whose member is there, the first with the fewest faults.
    fn closest(&self, cases: &Cases, members: &Map<String, Value>, value: &Value, path: &Path) -> Option<ShapeRef> {
        let mut present = cases.iter().filter(|(name, _)| member(members, name).is_some()).map(|(_, shape)| *shape);
        let first = present.next()?;
        let Some(second) = present.next() else { return Some(first) };
        [first, second].into_iter().chain(present).min_by_key(|shape| self.count_faults(shape, value, path))
    }

    fn count_faults(&self, shape: &Shape, value: &Value, path: &Path) -> usize {
        let mut trial = Walk { observer: None, faults: 0, ..*self };
        trial.check(shape, Some(value), self.general, path);
        trial.faults
    }

    fn refine(&mut self, refinement: &Refinement, value: &Value, path: &Path) {
        match refinement {
            Refinement::Format(formatted) => {
                self.graded(formatted, formatted.format.grade(value), path, format_args!("{}", Shown(Some(value))));
            }
            Refinement::Shape(judged) => {
                let outer = std::mem::replace(&mut self.general, judged.under);
                self.check(judged.shape, Some(value), judged.under, path);
                self.general = outer;
            }
        }
    }

    fn graded(&mut self, formatted: &Formatted, grade: Grade, path: &Path, found: fmt::Arguments) {
        let (under, expected) = match grade {
            Grade::Right => return self.tested |= 1 << formatted.wrong | 1 << formatted.doubtful,
            Grade::Doubtful(expected) => (formatted.doubtful, expected),
            Grade::Wrong => (formatted.wrong, formatted.format.expected),
        };
        self.fault(under, path, format_args!("expected {expected}, found {found}"));
    }

    #[cold]
    fn fault(&mut self, under: Requirement, path: &Path, problem: fmt::Arguments) {
        self.faults += 1;
        if let Some(observer) = &mut self.observer
            && self.reports[under] < MAX_REPORTS
        {
            self.reports[under] += 1;
            observer.broken(self.protocol.requirements[under], format!("{path}: {problem}"));
        }
    }
}

fn member<'v>(members: &'v Map<String, Value>, name: &str) -> Option<&'v Value> {
    members.iter().find(|(key, _)| *key == name).map(|(_, value)| value)
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = |name: &str| {
            (1..=MAX_SHOWN_CHARS).contains(&name.len())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte))
        };
        match self {
            Path::Root(name) => f.write_str(name),
            Path::Member(Path::Root(_), name) if plain(name) => f.write_str(name),
            Path::Member(parent, name) if plain(name) => write!(f, "{parent}.{name}"),
            Path::Member(parent, name) => write!(f, "{parent}[{}]", Quoted(name)),
            Path::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

/// A peer's text, clipped, with control characters escaped.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", json::clip(self.0, MAX_SHOWN_CHARS))
    }
}

struct Shown<'a>(Option<&'a Value>);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            None => f.write_str("nothing"),
            Some(Value::String(text)) => Quoted(text).fmt(f),
            Some(Value::Array(items)) => write!(f, "an array of {}", items.len()),
            Some(Value::Object(_)) => f.write_str("an object"),
            Some(scalar) => scalar.fmt(f),
        }
    }
}
