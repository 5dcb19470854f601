//! Finds the normative sections that no catalogue entry cites.

use mcp_proctor_scenarios::{Revision, catalogue};

use crate::Result;

/// `index` has a line of headings, then a revision, a page and an anchor on each line, with tabs between.
pub fn uncited(index: &str) -> Result<Vec<String>> {
    let mut rows = 0;
    let mut uncited = Vec::new();
    for (line, number) in index.lines().zip(1..).skip(1).filter(|(line, _)| !line.trim().is_empty()) {
        let place = format!("normative-sections.tsv, line {number}");
        let [revision, page, anchor, ..] = line.split('\t').collect::<Vec<_>>()[..] else {
            return Err(format!("{place}: expected a revision, a page and a section").into());
        };
        let revision: Revision = revision.parse().map_err(|why| format!("{place}: {why}"))?;
        let section = if anchor.is_empty() { page.to_owned() } else { format!("{page}#{anchor}") };
        rows += 1;
        if !catalogue::all().iter().flat_map(|entry| entry.sections(revision)).any(|cited| cited == section) {
            uncited.push(format!("not cited: {revision} {section}"));
        }
    }
    if rows == 0 {
        return Err("normative-sections.tsv lists no sections".into());
    }
    println!("sections: {} of {rows} are cited by the catalogue", rows - uncited.len());
    Ok(uncited)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_counts_only_in_the_revisions_that_cite_it() {
        let index = "revision\tpage\tsection\r\n2025-06-18\tbasic\t_meta\r\n\r\n2024-11-05\tbasic\t_meta\r\n";
        assert_eq!(uncited(index).unwrap(), ["not cited: 2024-11-05 basic#_meta"]);
        assert!(uncited("headings\n2025-06-18 basic").unwrap_err().to_string().contains("line 2"));
        assert!(uncited("headings\n").is_err());
    }
}
