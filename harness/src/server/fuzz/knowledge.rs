//! What a search has learned of one operation, and which of its variations comes next.

use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;
use foldhash::HashSet;
use mcp_proctor_scenarios::json;

use super::arguments::{Built, Form, IDENTIFIERS, Maker, Variation, Wish};
use super::operation::{Effect, Operation};
use super::step::{Ending, Link, Played};
use crate::tools::{outcome, words};

/// How many parameters are varied in one call.
const MAX_VARIED: usize = 4;
/// After so many hangs, deaths or slow calls, an operation is left alone, as each costs as much as many other calls.
const MAX_COSTLY_CALLS: usize = 4;
const SLOW: Duration = Duration::from_millis(400);
/// A tool that reaches beyond the server gets only so many calls.
const MAX_OPEN_WORLD_CALLS: usize = 100;
/// How much of a refusal is read.
const REFUSAL_CHARS: usize = 600;

pub struct Knowledge {
    pub maker: Maker,
    /// The form that it has asked to be filled in.
    pub asked: Option<Maker>,
    pub calls: usize,
    pub successes: usize,
    /// How often it has been varied.
    pub wishes: usize,
    /// How often its result has changed with only reads in between.
    pub doubts: usize,
    /// Its successes have had different sizes, so they depend on something.
    pub varies: bool,
    /// It has taken the ids of two things at once.
    pub joins_things: bool,
    reply_size: Option<usize>,
    /// The calls with no unusual value, and their successes.
    usual_calls: usize,
    usual_successes: usize,
    max_calls: usize,
    lost_servers: usize,
    slow_calls: usize,
    untried: VecDeque<Variation>,
    /// Every variation has been tried, and they are being gone through again.
    has_tried_all: bool,
    /// The variations that were refused once, and so are tried again alone.
    to_try_alone: HashSet<Variation>,
    /// The edges that were in a call which hung or ended the server.
    avoided: HashSet<Variation>,
}

impl Knowledge {
    pub fn new(operation: &Operation) -> Knowledge {
        let maker = Maker::new(Form::new(&operation.schema, operation.effect()));
        Knowledge {
            untried: maker.variations().into(),
            maker,
            asked: None,
            calls: 0,
            successes: 0,
            wishes: 0,
            doubts: 0,
            varies: false,
            joins_things: false,
            reply_size: None,
            usual_calls: 0,
            usual_successes: 0,
            max_calls: if operation.is_marked_open_world() { MAX_OPEN_WORLD_CALLS } else { usize::MAX },
            lost_servers: 0,
            slow_calls: 0,
            has_tried_all: false,
            to_try_alone: HashSet::default(),
            avoided: HashSet::default(),
        }
    }

    pub fn may_be_called(&self) -> bool {
        self.lost_servers < MAX_COSTLY_CALLS && self.calls < self.max_calls
    }

    /// Whether most of its calls have been slow. A busy machine slows only a few.
    pub fn is_slow(&self) -> bool {
        self.slow_calls >= MAX_COSTLY_CALLS && self.slow_calls * 10 > self.calls
    }

    pub fn is_quick(&self) -> bool {
        self.successes > self.slow_calls * 10
    }

    /// Whether its ordinary calls are mostly refused, as where it works only on a thing that other calls have prepared.
    pub fn needs_a_state(&self) -> bool {
        self.usual_successes * 2 < self.usual_calls
    }

    pub fn avoids(&self, built: &Built) -> bool {
        built.edges().any(|edge| self.avoided.contains(&edge))
    }

    /// Counts any call of the operation, whoever made its arguments.
    pub fn count(&mut self, played: &Played) {
        self.calls += 1;
        self.successes += usize::from(played.has_succeeded());
        self.lost_servers += usize::from(matches!(played.ending, Ending::Hung | Ending::Died));
        let is_id = |link: &&Link| words::any_in(&words::stems(&link.pointer), IDENTIFIERS);
        self.joins_things |= played.has_succeeded() && played.step.links.iter().filter(is_id).count() > 1;
        let Some(call) = &played.call else { return };
        self.slow_calls += usize::from(call.elapsed > SLOW);
        if played.has_succeeded() && !self.varies {
            let size = played.text().len();
            self.varies = *self.reply_size.get_or_insert(size) != size || !played.step.links.is_empty();
        }
        if let Some(form) = call.asked.iter().find_map(|asked| asked["params"].get("requestedSchema")) {
            self.asked = Some(Maker::new(Form::new(form, Effect::Writes)));
        }
    }

    /// Learns from a call whose arguments `built` tells of.
    pub fn learn(&mut self, built: &Built, played: &Played) {
        self.usual_calls += usize::from(!built.is_unusual);
        self.usual_successes += usize::from(!built.is_unusual && played.has_succeeded());
        match &played.ending {
            Ending::Unjudged => {}
            Ending::Hung | Ending::Died => {
                self.avoided.extend(built.edges());
                self.maker.learn_loss(built);
            }
            Ending::Succeeded => self.maker.learn_success(built),
            Ending::Crashed => self.maker.learn_refusal(built, ""),
            Ending::Refused(refusal) => {
                let refusal = json::clip(refusal, REFUSAL_CHARS);
                self.maker.learn_refusal(built, &refusal);
                if self.successes * 4 < self.calls && !outcome::is_about_surroundings(&refusal) {
                    self.maker.learn_hints(&refusal);
                }
            }
        }
    }

    pub fn has_untried(&self) -> bool {
        !self.has_tried_all && !self.untried.is_empty()
    }

    /// The next variations in turn. Once all have been tried, every other wish is a random one.
    pub fn next_wish(&mut self, rng: &mut Rng) -> Wish {
        self.wishes += 1;
        if !self.has_tried_all {
            self.untried.retain(|variation| !self.maker.is_futile(*variation));
        }
        if self.untried.is_empty() {
            self.has_tried_all = true;
            self.untried = self.maker.variations().into();
        }
        let is_in_turn = self.successes > 0 && (!self.has_tried_all || rng.bool());
        let Some(first) = is_in_turn.then(|| self.untried.pop_front()).flatten() else {
            return self.maker.random_wish(rng);
        };
        let group = |it: Variation| self.maker.group_of(it).filter(|_| !self.to_try_alone.contains(&it));
        let mut variations = vec![first];
        while variations.len() < MAX_VARIED
            && group(first).is_some()
            && let Some(position) = self
                .untried
                .iter()
                .position(|it| group(*it) == group(first) && self.maker.form.are_apart(*it, &variations))
        {
            variations.extend(self.untried.remove(position));
        }
        Wish { variations, is_plain: self.to_try_alone.contains(&first), ..Wish::default() }
    }

    /// After a refusal, which may have had another reason than the wish's variations, each gets one more try of its own.
    pub fn try_again_alone(&mut self, wish: &Wish) {
        if wish.randomness > 0.0 {
            return;
        }
        for variation in wish.variations.iter().rev().filter(|it| self.maker.group_of(**it).is_some()) {
            if self.to_try_alone.insert(*variation) {
                self.untried.push_front(*variation);
            }
        }
    }
}
