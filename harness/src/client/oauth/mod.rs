//! Judging a client's sign-in, from the visits that it paid to the guarded mock and its authorization servers.

mod discovery;
mod grants;
mod progress;
mod record;
mod registration;
mod rig;
mod tokens;
mod trial;

pub(super) use trial::cases;

use self::record::Record;
use self::trial::Trial;
use super::Ending;
use crate::connect::oauth::sheet::Sheet;

fn judge(record: Record<'_>, ending: &Ending) -> Sheet {
    let mut sheet = Sheet::default();
    for rules in [discovery::judge, registration::judge, grants::judge, tokens::judge] {
        rules(record, &mut sheet);
    }
    let progress = progress::judge(record, ending, &mut sheet);
    let tested = sheet.marks.iter().any(|mark| record.proves(mark.requirement));
    sheet.skipped = progress.err().or((!tested).then(|| "the client did not get as far as the step under test".into()));
    sheet
}
