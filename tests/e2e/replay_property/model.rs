//! The rules of loading, as plainly as they can be written: lists and loops, with no database.

use std::collections::{BTreeMap, BTreeSet};

use creel_shared::run_id::RunId;

use super::history::{Answer, Day, Item, Shape};

#[derive(Debug, Clone)]
struct Version {
    item: Item,
    cents: &'static str,
    url: String,
    run: RunId,
    fetched_at: i64,
    valid_from: i64,
    valid_to: Option<i64>,
    last_seen_on: String,
}

#[derive(Clone, Default)]
struct Tables {
    open: Vec<Version>,
    closed: Vec<Version>,
}

#[derive(Default, Clone, Copy)]
struct Counts {
    inserted: usize,
    updated: usize,
    unchanged: usize,
    duplicate: usize,
    conflicting: usize,
    deleted: usize,
}

/// What one run saw.
struct Seen<'a> {
    day: &'a Day,
    /// By request and position.
    good: Vec<Version>,
    rejected: Vec<Version>,
    is_complete: bool,
    unread: BTreeSet<&'a str>,
}

pub struct Model {
    pub shape: Shape,
    tables: Tables,
    /// Whether most rows had a note, in the last published run of several rows.
    had_notes: bool,
    runs: Vec<(RunId, &'static str, String)>,
}

impl Model {
    pub fn new(shape: Shape) -> Self {
        Self { shape, tables: Tables::default(), had_notes: false, runs: Vec::new() }
    }

    pub fn load(&mut self, day: &Day, is_accepted: bool) {
        if day.listings[0].0 != 200 {
            return self.runs.push((day.id, "failed", "0|0|0|0|0|0|0".to_owned()));
        }
        let seen = Seen::of(day);
        let mut tables = self.tables.clone();
        let counts = if self.shape.is_keyed {
            self.merge_by_key(&mut tables, &seen)
        } else {
            self.merge_as_bag(&mut tables, &seen)
        };

        let (good, rejected) = (seen.good.len(), seen.rejected.len());
        let notes = seen.good.iter().filter(|row| row.item.note.is_some()).count();
        let lost = if self.shape.is_keyed { counts.deleted } else { counts.deleted.saturating_sub(counts.inserted) };
        let exceeds = |part: usize, percent: usize, whole: usize| part > 1 && part * 100 > percent * whole;
        let trips = good == 0
            || exceeds(rejected, 30, good + rejected)
            || exceeds(counts.conflicting, 30, good + rejected)
            || exceeds(lost, 40, self.tables.open.len())
            || (self.had_notes && good > 1 && notes == 0);
        let (status, Counts { inserted, updated, unchanged, duplicate, deleted, .. }) = if trips && !is_accepted {
            ("held", Counts { duplicate: counts.duplicate, ..Counts::default() })
        } else {
            self.tables = tables;
            self.had_notes = if good > 1 { notes * 2 > good } else { self.had_notes };
            (if seen.is_complete && seen.unread.is_empty() { "succeeded" } else { "partial" }, counts)
        };
        let read = good + rejected;
        self.runs.push((
            day.id,
            status,
            format!("{read}|{inserted}|{updated}|{unchanged}|{duplicate}|{rejected}|{deleted}"),
        ));
    }

    fn merge_by_key(&self, tables: &mut Tables, seen: &Seen) -> Counts {
        let Shape { has_order, has_untracked, load, .. } = self.shape;
        let order = |row: &Version| if has_order { row.item.stamp } else { 0 };
        let tracked = |row: &Version| Item { note: row.item.note.filter(|_| !has_untracked), ..row.item };
        let mut counts = Counts::default();
        let mut by_key: BTreeMap<Option<u8>, Vec<&Version>> = BTreeMap::new();
        seen.good.iter().for_each(|row| by_key.entry(row.item.id).or_default().push(row));
        let mut shelves = BTreeSet::new();
        for rivals in by_key.values() {
            // Of equals, `max_by_key` gives the last.
            let new = *rivals.iter().max_by_key(|row| order(row)).unwrap();
            counts.duplicate += rivals.len() - 1;
            counts.conflicting +=
                rivals.iter().filter(|row| order(row) == order(new) && tracked(row) != tracked(new)).count();
            shelves.insert(new.item.shelf);
            let Some(old) = tables.open.iter_mut().find(|old| old.item.id == new.item.id) else {
                counts.inserted += 1;
                tables.open.push(new.clone());
                continue;
            };
            old.last_seen_on = new.url.clone();
            if order(new) < order(old) {
                counts.duplicate += 1;
            } else if new.item == old.item {
                counts.unchanged += 1;
            } else if tracked(new) == tracked(old) {
                counts.updated += 1;
                *old = Version { valid_from: old.valid_from, ..new.clone() };
            } else {
                counts.updated += 1;
                tables.closed.push(Version { valid_to: Some(new.fetched_at), ..std::mem::replace(old, new.clone()) });
            }
        }
        let is_removed = |old: &mut Version| {
            let may_be_it =
                |row: &Version| row.item.id == old.item.id || (row.item.id.is_none() && row.url == old.last_seen_on);
            (load == "snapshot" || (load == "partition" && shelves.contains(&old.item.shelf)))
                && seen.is_complete
                && !by_key.contains_key(&old.item.id)
                && !seen.unread.contains(old.last_seen_on.as_str())
                && !seen.rejected.iter().any(may_be_it)
        };
        for old in tables.open.extract_if(.., is_removed) {
            counts.deleted += 1;
            tables.closed.push(Version { valid_to: Some(seen.day.last_fetched_at()), ..old });
        }
        counts
    }

    fn merge_as_bag(&self, tables: &mut Tables, seen: &Seen) -> Counts {
        let load = self.shape.load;
        let read_at = |url: &str| {
            let mut read = seen.day.pages.iter().filter(|page| matches!(page.answer, Answer::Items(_)));
            read.find(|page| page.url == url).map(|page| page.fetched_at)
        };
        let same_place = |a: &Version, b: &Version| load == "partition" || a.url == b.url;
        let mut counts = Counts::default();
        let mut unmatched = std::mem::take(&mut tables.open);
        unmatched.sort_by_key(|old| (old.run, old.url.clone()));
        let mut added = Vec::new();
        for new in &seen.good {
            match unmatched.iter().position(|old| old.item == new.item && same_place(old, new)) {
                Some(place) => tables.open.push(unmatched.remove(place)),
                None => added.push(new),
            }
        }
        counts.unchanged = tables.open.len();
        let saw_all = seen.is_complete && seen.unread.is_empty();
        for new in added {
            let may_correct = |old: &Version| old.item.shelf == new.item.shelf && read_at(&old.url).is_some();
            if load == "partition" && !saw_all && unmatched.iter().any(may_correct) {
                counts.duplicate += 1;
            } else {
                counts.inserted += 1;
                tables.open.push(new.clone());
            }
        }
        let is_absent = |old: &mut Version| match load {
            "by_page" => read_at(&old.url).is_some(),
            "partition" => saw_all && seen.good.iter().any(|new| new.item.shelf == old.item.shelf),
            _ => false,
        };
        let mut absent: Vec<Version> = unmatched.extract_if(.., is_absent).collect();
        tables.open.extend(unmatched);

        // Each reject keeps one absent row that agrees with all that could be read of it.
        absent.sort_by_key(|old| (old.run, old.item, old.url.clone()));
        let mut rejected: Vec<&Version> = seen.rejected.iter().collect();
        rejected.sort_by_key(|row| (row.item.id.is_none(), row.item.price.is_none()));
        for row @ Version { item, .. } in rejected {
            let as_read = |old: Item| Item { id: item.id.and(old.id), price: item.price.and(old.price), ..old };
            if let Some(place) = absent.iter().position(|old| as_read(old.item) == *item && same_place(old, row)) {
                tables.open.push(absent.remove(place));
            }
        }
        for old in absent {
            counts.deleted += 1;
            let valid_to = if load == "by_page" { read_at(&old.url) } else { Some(seen.day.last_fetched_at()) };
            tables.closed.push(Version { valid_to, ..old });
        }
        counts
    }

    pub fn current(&self) -> Vec<String> {
        sorted(self.tables.open.iter().map(Version::row))
    }

    pub fn history(&self) -> Vec<String> {
        let line =
            |version: &Version| format!("{}|{}|{}", version.row(), version.valid_from, or_null(version.valid_to));
        sorted(self.tables.open.iter().chain(&self.tables.closed).map(line))
    }

    pub fn runs(&self) -> Vec<String> {
        sorted(self.runs.iter().map(|(id, status, counts)| format!("{id}|{status}|{counts}")))
    }

    pub fn held(&self) -> Vec<RunId> {
        self.runs.iter().filter(|run| run.1 == "held").map(|run| run.0).collect()
    }
}

impl<'a> Seen<'a> {
    fn of(day: &'a Day) -> Self {
        let (mut rows, mut unread) = (Vec::new(), BTreeSet::new());
        for page in &day.pages {
            match &page.answer {
                Answer::Items(items) => rows.extend(items.iter().map(|&item| Version {
                    item,
                    cents: day.cents,
                    url: page.url.clone(),
                    run: day.id,
                    fetched_at: page.fetched_at,
                    valid_from: page.fetched_at,
                    valid_to: None,
                    last_seen_on: page.url.clone(),
                })),
                Answer::Wall | Answer::NotFetched => drop(unread.insert(page.url.as_str())),
                Answer::Gone => {}
            }
        }
        rows.sort_by_key(|row| row.url.clone());
        let (good, rejected) = rows.into_iter().partition(|row| row.item.id.is_some() && row.item.price.is_some());
        let is_complete = !day.is_cut_short && day.listings.iter().all(|(status, _)| *status == 200);
        Self { day, good, rejected, is_complete, unread }
    }
}

impl Version {
    fn row(&self) -> String {
        let Self { item: Item { id, shelf, price, stamp, note }, cents, url, run, fetched_at, .. } = self;
        format!(
            "{}|{shelf}|{}{cents}|{stamp}|{}|{url}|{run}|{fetched_at}",
            or_null(*id),
            or_null(*price),
            or_null(*note)
        )
    }
}

fn or_null(value: Option<impl ToString>) -> String {
    value.map_or("NULL".to_owned(), |value| value.to_string())
}

fn sorted(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = lines.collect();
    lines.sort();
    lines
}
