//! Compares a value with its shape. It runs on every message, so nothing is allocated until something is wrong.

use std::fmt;

use serde_json::{Map, Value};

use super::Observer;
use super::display::{Found, Path, Quoted, one_of};
use super::formats::Grade;
use super::model::{
    Cases, MAX_REQUIREMENTS, Object, Protocol, Refinement, RequiredFormat, RequirementIndex, ResultType, Shape,
    ShapeRef,
};

/// The most faults that are reported for one requirement in one message.
const MAX_REPORTS: u8 = 100;

/// The state of checking one message.
pub struct Checker<'a> {
    protocol: &'static Protocol,
    /// `None` while faults are only counted, to choose between alternatives.
    observer: Option<&'a mut dyn Observer>,
    /// The requirement that a fault breaks if its shape names no other.
    general: RequirementIndex,
    /// One bit for each requirement that has been tested.
    tested: u64,
    /// How many faults have been reported for each requirement.
    reports: [u8; MAX_REQUIREMENTS],
    faults: usize,
}

impl<'a> Checker<'a> {
    pub fn new(protocol: &'static Protocol, general: RequirementIndex, observer: &'a mut dyn Observer) -> Self {
        Checker { protocol, observer: Some(observer), general, tested: 0, reports: [0; MAX_REQUIREMENTS], faults: 0 }
    }

    /// Tells the observer of each requirement that was tested and not broken.
    pub fn finish(mut self) {
        let Some(observer) = self.observer else { return };
        while self.tested != 0 {
            let requirement = self.tested.trailing_zeros() as usize;
            self.tested &= !(1 << requirement);
            if self.reports[requirement] == 0 {
                observer.held(self.protocol.requirements[requirement]);
            }
        }
    }

    /// Checks a value, or its absence. `requirement` is for the value itself, and the general one for what is inside it.
    pub fn check(&mut self, shape: &Shape, value: Option<&Value>, requirement: RequirementIndex, path: &Path) {
        self.tested |= 1 << requirement;
        match value {
            Some(value) if shape.admits(value) => self.check_inside(shape, value, requirement, path),
            _ => self.fault(requirement, path, format_args!("expected {shape}, found {}", Found(value))),
        }
    }

    /// Checks that `method` may be answered with this type of result, and if so returns the shape of that type.
    pub fn check_result_type(&mut self, result_type: &ResultType, method: &str, root: &Path) -> Option<ShapeRef> {
        self.tested |= 1 << result_type.elsewhere;
        if result_type.methods.iter().any(|name| name == method) {
            return Some(result_type.shape);
        }
        let problem = format_args!("expected \"complete\" in a result of {method}, found {:?}", result_type.name);
        self.fault(result_type.elsewhere, &Path::Member(root, "resultType"), problem);
        None
    }

    /// Checks the contents of a value that already has the right JSON type.
    fn check_inside(&mut self, shape: &Shape, value: &Value, requirement: RequirementIndex, path: &Path) {
        match (shape, value) {
            (Shape::List(item), Value::Array(items)) => {
                for (index, value) in items.iter().enumerate() {
                    self.check(item, Some(value), self.general, &Path::Index(path, index));
                }
            }
            (Shape::Object(object), Value::Object(members)) => self.check_object(object, members, path),
            (Shape::Either(shapes), _) => {
                if let Some(shape) = shapes.iter().find(|shape| shape.admits(value)) {
                    self.check_inside(shape, value, requirement, path);
                }
            }
            (Shape::Tagged { tag, words, cases, untagged }, Value::Object(members)) => {
                let found = member(members, tag);
                let case = match found {
                    Some(word) => cases.iter().find(|(name, _)| word == name).map(|(_, shape)| *shape),
                    None => *untagged,
                };
                match case {
                    Some(shape) => self.check_inside(shape, value, requirement, path),
                    None => self.check(words, found, requirement, &Path::Member(path, tag)),
                }
            }
            (Shape::Having { cases, otherwise }, Value::Object(members)) => {
                match self.best_case(cases, members, value, path).or(*otherwise) {
                    Some(shape) => self.check_inside(shape, value, requirement, path),
                    None => {
                        let names = one_of(cases.iter().map(|(name, _)| format!("{name:?}")));
                        self.fault(requirement, path, format_args!("expected a member {names}, found none"));
                    }
                }
            }
            (Shape::Refined { base, refinements }, _) => {
                let faults_before = self.faults;
                self.check_inside(base, value, requirement, path);
                for refinement in refinements {
                    if self.faults == faults_before {
                        self.check_refinement(refinement, value, path);
                    }
                }
            }
            _ => {}
        }
    }

    /// Loops over the members, and not the fields, because comparing a few short names is quicker than hashing them.
    fn check_object(&mut self, object: &Object, members: &Map<String, Value>, path: &Path) {
        let mut required_found = 0;
        for (name, value) in members {
            let here = Path::Member(path, name);
            if let Some(field) = object.fields.iter().find(|field| field.name == name) {
                required_found += usize::from(field.required);
                // The name of a known field has the right format.
                if let Some(keys) = &object.keys {
                    self.tested |= 1 << keys.wrong;
                }
                self.check(field.shape, Some(value), field.requirement.unwrap_or(self.general), &here);
                continue;
            }
            if let Some(keys) = &object.keys {
                self.record_grade(keys, keys.format.grade_text(name), &here, format_args!("the name {}", Quoted(name)));
            }
            if let Some(shape) = object.values {
                self.check(shape, Some(value), self.general, &here);
            }
        }
        if required_found < object.required_count {
            for field in object.fields.iter().filter(|field| field.required && !members.contains_key(field.name)) {
                self.check(
                    field.shape,
                    None,
                    field.requirement.unwrap_or(self.general),
                    &Path::Member(path, field.name),
                );
            }
        }
    }

    /// Among the cases whose member is present, returns the first with the fewest faults.
    fn best_case(&self, cases: &Cases, members: &Map<String, Value>, value: &Value, path: &Path) -> Option<ShapeRef> {
        let mut present = cases.iter().filter(|(name, _)| member(members, name).is_some()).map(|(_, shape)| *shape);
        let first = present.next()?;
        let Some(second) = present.next() else { return Some(first) };
        [first, second].into_iter().chain(present).min_by_key(|shape| self.count_faults(shape, value, path))
    }

    fn count_faults(&self, shape: &Shape, value: &Value, path: &Path) -> usize {
        let mut counter = Checker { observer: None, faults: 0, ..*self };
        counter.check(shape, Some(value), self.general, path);
        counter.faults
    }

    fn check_refinement(&mut self, refinement: &Refinement, value: &Value, path: &Path) {
        match refinement {
            Refinement::Format(required) => {
                self.record_grade(required, required.format.grade(value), path, format_args!("{}", Found(Some(value))));
            }
            Refinement::Shape(required) => {
                let outer = std::mem::replace(&mut self.general, required.requirement);
                self.check(required.shape, Some(value), required.requirement, path);
                self.general = outer;
            }
        }
    }

    fn record_grade(&mut self, required: &RequiredFormat, grade: Grade, path: &Path, found: fmt::Arguments) {
        let (requirement, expected) = match grade {
            Grade::Right => {
                self.tested |= (1 << required.wrong) | (1 << required.doubtful);
                return;
            }
            Grade::Doubtful(expected) => (required.doubtful, expected),
            Grade::Wrong => (required.wrong, required.format.expected),
        };
        self.fault(requirement, path, format_args!("expected {expected}, found {found}"));
    }

    #[cold]
    fn fault(&mut self, requirement: RequirementIndex, path: &Path, problem: fmt::Arguments) {
        self.faults += 1;
        if let Some(observer) = &mut self.observer
            && self.reports[requirement] < MAX_REPORTS
        {
            self.reports[requirement] += 1;
            observer.broken(self.protocol.requirements[requirement], &path.pointer(), format!("{path}: {problem}"));
        }
    }
}

/// Finds a member without hashing its name.
fn member<'v>(members: &'v Map<String, Value>, name: &str) -> Option<&'v Value> {
    members.iter().find(|(key, _)| *key == name).map(|(_, value)| value)
}
