//! Plans from XML: a feed's entries, or else the element that the document repeats most.

use std::collections::BTreeMap;

use creel_shared::value::Type;

use super::plan::{Column, Plan, step, steps};
use crate::html::Element;

/// Each column with the places where feeds keep it.
type Layout = &'static [(&'static str, &'static [&'static str])];

const RSS: Layout = &[
    ("id", &["guid", "@rdf:about"]),
    ("title", &["title"]),
    ("url", &["link"]),
    ("published", &["pubDate", "dc:date"]),
    ("author", &["dc:creator", "author"]),
    ("categories", &["category", "dc:subject"]),
    ("summary", &["description"]),
    ("content", &["content:encoded"]),
    ("enclosure", &["enclosure/@url"]),
];
const ATOM: Layout = &[
    ("id", &["id"]),
    ("title", &["title"]),
    ("url", &["link[not(@rel) or @rel='alternate']/@href"]),
    ("published", &["published"]),
    ("updated", &["updated"]),
    ("author", &["author/name"]),
    ("categories", &["category/@term"]),
    ("summary", &["summary", "media:group/media:description"]),
    ("content", &["content"]),
];
const MOST_SEEN: usize = 200;

pub fn plan(root: Element) -> Option<Plan> {
    let (found, rows, name, layout) = match root.name() {
        "rss" | "rdf:RDF" => ("the RSS feed's items", "//item", "item", RSS),
        "feed" => ("the Atom feed's entries", "/feed/entry", "entry", ATOM),
        _ => return repeated(root),
    };
    let entries: Vec<Element> = root.elements_named(name).take(MOST_SEEN).collect();
    let is_there = |path: &&str| {
        let first = path.split(['/', '[']).next().unwrap_or_default();
        entries.iter().any(|entry| match first.strip_prefix('@') {
            Some(_) => root.name() == "rdf:RDF",
            None => entry.children().any(|child| child.name() == first),
        })
    };
    let column = |(name, paths): &(&str, &[&str])| {
        let paths: Vec<&str> = paths.iter().copied().filter(is_there).collect();
        let hint = match *name {
            "url" | "enclosure" => Some(Type::Url),
            "published" | "updated" => None,
            _ => Some(Type::Text),
        };
        (!paths.is_empty())
            .then(|| Column::new(name, steps("xpath", &paths)).hinted(hint).listed(*name == "categories"))
    };
    let columns: Vec<Column> = layout.iter().filter_map(column).collect();
    if columns.is_empty() {
        // A catalogue may call itself a `feed` too.
        return repeated(root).filter(|_| root.name() == "feed" && root.children().all(|it| it.name() != "updated"));
    }
    Some(Plan { page: "feed", ..Plan::of_rows(80.0, found, "entry", step("xpath", rows), columns) })
}

fn repeated(root: Element) -> Option<Plan> {
    let (mut groups, mut level) = (BTreeMap::<String, Vec<Element>>::new(), vec![(format!("/{}", root.name()), root)]);
    for _ in 0..4 {
        let children = level
            .iter()
            .flat_map(|(path, outer)| outer.children().map(move |it| (format!("{path}/{}", it.name()), it)));
        level = children
            .filter(|(_, element)| element.children().next().is_some() || element.attr_names().next().is_some())
            .collect();
        level.iter().for_each(|(path, element)| groups.entry(path.clone()).or_default().push(*element));
        if groups.values().any(|records| records.len() > 1) {
            break;
        }
    }
    let (path, records) = groups.into_iter().max_by_key(|(_, records)| records.len())?;
    let mut paths: Vec<String> = Vec::new();
    for record in records.iter().take(MOST_SEEN) {
        let leaves = record.children().take(MOST_SEEN).flat_map(|child| match child.children().next() {
            None => vec![child.name().to_owned()],
            Some(_) => child.children().take(20).map(|inner| format!("{}/{}", child.name(), inner.name())).collect(),
        });
        for path in
            record.attr_names().filter(|name| !name.starts_with("xmlns")).map(|name| format!("@{name}")).chain(leaves)
        {
            paths.extend((paths.len() < MOST_SEEN && !paths.contains(&path)).then_some(path));
        }
    }
    let column = |path: &String| {
        let is_list =
            records.iter().take(MOST_SEEN).any(|record| record.children().filter(|it| it.name() == path).count() > 1);
        Column::new(if path == "loc" { "url" } else { path }, step("xpath", path)).listed(is_list)
    };
    let found = format!("the XML elements `{path}`");
    Some(Plan::of_rows(40.0, &found, records.first()?.name(), step("xpath", &path), paths.iter().map(column).collect()))
}
