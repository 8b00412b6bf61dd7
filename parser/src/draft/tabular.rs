//! Plans from records with headers: a CSV file, a sheet, or a page's tables.

use std::collections::HashSet;
use std::sync::LazyLock;

use creel_shared::value::Type;
use regex::Regex;

use super::hooks;
use super::next::{Pager, Paging};
use super::outline::Outline;
use super::plan::{Column, Plan, step};
use crate::records::preview::{self, Preview};

/// How many of a page's tables are looked into, the fullest first.
const MOST_TABLES: usize = 6;
/// How many may turn out to be parts of those.
const MOST_PARTS: usize = 60;

/// `is_stated` unless the body is taken for CSV only because it is nothing else.
pub fn of_file(pager: &Pager, is_stated: bool) -> Result<Plan, String> {
    let preview = preview::of_file(pager.body)?;
    if !is_stated && preview.names.len() < 2 {
        return Err(super::UNKNOWN.to_owned());
    }
    let found = if preview.has_no_header { "the file's records, which have no header" } else { "the file's records" };
    let plan = Plan::of_file(found, columns(&preview));
    Ok(pager.of_header().apply(Plan { sheet: preview.sheet, ..plan }, true))
}

pub fn of_html(outline: &Outline, paging: &Paging) -> Vec<Plan> {
    // A table that is mostly another table only lays out the page.
    let mut frames = HashSet::new();
    for table in outline.named("table") {
        let outer = outline.ancestors(table).find(|place| outline.name(*place) == "table");
        frames.extend(outer.filter(|outer| outline.nodes[table].text * 3 > outline.nodes[*outer].text));
    }
    let tables = outline.named("table").filter(|place| !outline.nodes[*place].is_aside && !frames.contains(place));
    let mut tables = Vec::from_iter(tables);
    tables.sort_by_key(|place| std::cmp::Reverse(outline.nodes[*place].text));
    // Tables with one header are one list in sections. One that has the same rows too is a copy for small screens.
    let mut lists: Vec<Vec<(usize, Preview)>> = Vec::new();
    for table in tables.into_iter().take(MOST_PARTS) {
        let preview = preview::of_table(outline.nodes[table].element);
        let Some(preview) = preview.filter(|it| it.names.len() > 1 && !it.rows.is_empty()) else { continue };
        match lists.iter_mut().find(|parts| parts[0].1.names == preview.names) {
            Some(parts) if parts.iter().any(|(_, part)| part.rows == preview.rows) => {}
            Some(parts) => parts.push((table, preview)),
            None => lists.push(vec![(table, preview)]),
        }
    }
    lists.iter().take(MOST_TABLES).filter_map(|parts| plan(outline, parts, paging)).collect()
}

/// One selector for all of these tables and no other, else one for each.
fn locate(outline: &Outline, mut tables: Vec<usize>) -> Option<String> {
    tables.sort_unstable();
    let element = |table: &usize| outline.nodes[*table].element;
    let one = |table: &usize| {
        hooks::locate(outline, &[*table], &hooks::id(element(table)).unwrap_or_else(|| hooks::describe(element(table))))
    };
    let all = tables.get(1).and_then(|second| hooks::locate(outline, &tables, &hooks::describe(element(second))));
    all.filter(|css| hooks::matches(outline, css).is_some_and(|found| found == tables)).or_else(|| {
        let mut each = tables.iter().map(one).collect::<Option<Vec<_>>>()?;
        each.dedup();
        Some(each.join(", "))
    })
}

/// The fullest of the `parts` comes first.
fn plan(outline: &Outline, parts: &[(usize, Preview)], paging: &Paging) -> Option<Plan> {
    let &(table, ref preview) = parts.first()?;
    let css = locate(outline, parts.iter().map(|(table, _)| *table).collect())?;
    let is_marked = outline.within(table).any(|place| matches!(outline.name(place), "th" | "thead"));
    let share = outline.share(parts.iter().map(|(table, _)| outline.nodes[*table].text).sum());
    let cells = preview.names.len() * parts.iter().map(|(_, part)| part.rows.len()).sum::<usize>();
    let is_main = (share >= 0.5 && (is_marked || preview.rows.len() > 1))
        || (is_marked && ((share >= 0.2 && cells >= 12) || (share >= 0.1 && cells >= 100)));
    let rank = match (is_main, is_marked) {
        (true, true) => 70.0 + share * 28.0,
        (true, false) => 45.0 + share * 28.0,
        (false, true) => 28.0 + share * 20.0 + cells.min(100) as f64 / 20.0,
        (false, false) => 10.0,
    };
    let mut columns = columns(preview);
    columns.extend(link(outline, table, preview));
    let plan = Plan::of_rows(rank, &format!("the table `{css}`"), "record", step("table", &css), columns);
    let plan = Plan { expect: Some(step("css", &css)), keeps_empty: true, ..plan };
    Some(if is_main { paging.apply(plan, share >= 0.6) } else { plan })
}

fn columns(preview: &Preview) -> Vec<Column> {
    preview.names.iter().map(|header| Column::new(&name(header), step("field", header))).collect()
}

/// Without footnote marks, long remarks and the `#` of a repeated header. A unit in brackets stays.
fn name(header: &str) -> String {
    static REMARK: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\[(?:note )?[0-9]{1,3}\]|\([^()]{16,}\)| #\b").ok());
    match (header.strip_prefix('#').filter(|number| number.parse::<usize>().is_ok()), REMARK.as_ref()) {
        (Some(number), _) => format!("column {number}"),
        (_, remark) => remark.map_or(header.into(), |remark| remark.replace_all(header, " ")).into_owned(),
    }
}

/// The first column in which most rows have a link.
fn link(outline: &Outline, table: usize, preview: &Preview) -> Option<Column> {
    let rows = outline.within(table).filter(|place| outline.name(*place) == "tr");
    let rows = rows.filter(|row| outline.children(*row).count() == preview.names.len()).take(preview.rows.len() + 1);
    let mut counts = vec![0; preview.names.len()];
    for row in rows {
        for (count, cell) in counts.iter_mut().zip(outline.children(row)) {
            let target = outline.nodes[cell].element.attr_within("href");
            *count += usize::from(target.is_some_and(|it| !it.starts_with('#') && !it.starts_with("javascript:")));
        }
    }
    let (header, _) = preview.names.iter().zip(counts).find(|(_, count)| count * 5 >= preview.rows.len() * 4)?;
    let selector = format!("{}, {}", step("field", header), step("attr", "href"));
    Some(Column::new(&format!("{} url", name(header)), selector).hinted(Type::Url))
}
