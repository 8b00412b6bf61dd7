//! `extends` and `without`: a source laid over its template, which may have a template of its own.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Component, Path};

use super::overriding;
use super::problem::{Place, Problem, Problems};
use super::toml_tree::{Data, Entries, Tree};
use crate::text::{excerpt, printable, suggestion};

/// A source with all that it inherits. It no longer has `extends` or `without`.
pub(super) struct Merged {
    pub tree: Tree,
    /// Relative to the project, the nearest first.
    pub templates: Vec<String>,
}

pub(super) fn read(project: &Path, path: &str, bytes: &[u8]) -> Result<Merged, Problems> {
    merged(project, path, Tree::parse(path, bytes)?).map_err(|Problems(problems)| {
        let for_source = |problem: Problem| Problem { place: problem.place.when_reading(path), ..problem };
        Problems(problems.into_iter().map(for_source).collect())
    })
}

fn merged(project: &Path, path: &str, mut tree: Tree) -> Result<Merged, Problems> {
    let identity = |path: &str| project.join(path).canonicalize().ok();
    let (mut above, mut templates, mut seen) = (Vec::new(), Vec::new(), HashSet::from([identity(path)]));
    while let Some(extends) = take(&mut tree, "extends") {
        let refuse = |message: String| problem(&extends, "extends", message);
        let template = extends.written().map(tidy).filter(|template| !template.is_empty());
        let template = template.ok_or_else(|| refuse(r#"name one file, such as "templates/shop.toml""#.into()))?;
        let bytes = read_file(&project.join(&template)).map_err(|error| refuse(unread(project, &template, &error)))?;
        templates.push(template.clone());
        if !seen.insert(identity(&template)) {
            return Err(refuse(format!("these files go round in a circle: {path} → {}", templates.join(" → "))));
        }
        above.push(std::mem::replace(&mut tree, Tree::parse(&template, &bytes)?));
        if tree.entries().is_some_and(Entries::is_empty) {
            return Err(Problems::of_file(&template, "this template has no keys"));
        }
    }
    if let Some(without) = tree.get("without") {
        return Err(problem(without, "without", "this drops keys of a template, and the file `extends` none".into()));
    }
    for mut own in above.into_iter().rev() {
        if let Some(without) = take(&mut own, "without") {
            let keys = if let Data::List(keys) = &without.data { keys } else { std::slice::from_ref(&without) };
            for key in keys {
                let written = key.written().ok_or_else(|| r#"name a key, such as "fetch.auth""#.to_owned());
                let dropped = written.and_then(|written| drop_key(&mut tree, written.trim()));
                dropped.map_err(|why| problem(key, "without", why))?;
            }
        }
        overriding::lay_over(&mut tree, own, &[]);
    }
    Ok(Merged { tree, templates })
}

fn take(tree: &mut Tree, key: &str) -> Option<Tree> {
    tree.entries_mut()?.shift_remove(key)
}

fn problem(tree: &Tree, key: &str, message: String) -> Problems {
    Problems(vec![Place { key: key.to_owned(), ..Place::at(&tree.file, tree.line) }.problem(message)])
}

/// Without `./`, so that one file has one name in messages.
fn tidy(path: &str) -> String {
    let path = Path::new(path.trim()).components().filter(|part| *part != Component::CurDir);
    path.collect::<std::path::PathBuf>().to_string_lossy().into_owned()
}

/// A pipe or a device could be read for ever.
fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    if path.metadata()?.is_file() { std::fs::read(path) } else { Err(io::Error::other("it is not a file")) }
}

fn unread(project: &Path, template: &str, error: &io::Error) -> String {
    if error.kind() != ErrorKind::NotFound {
        return format!("cannot read {}: {error}", excerpt(template));
    }
    let in_folder = |folder: &str| -> Vec<String> {
        let entries = std::fs::read_dir(project.join(folder)).into_iter().flatten().flatten();
        let names = entries.map(|entry| format!("{folder}/{}", printable(&entry.file_name().to_string_lossy())));
        names.filter(|name| name.ends_with(".toml") && !name.contains("/.")).collect()
    };
    let mut files = in_folder("templates");
    files.sort();
    let stem = |path: &str| path.rsplit(['/', '\\']).next().map(|name| name.trim_end_matches(".toml").to_owned());
    let namesake = files.iter().cloned().chain(in_folder(super::SOURCES)).find(|file| stem(file) == stem(template));
    let hint = match namesake {
        Some(file) => format!("; did you mean `{file}`?"),
        None if files.is_empty() => String::new(),
        None => format!("; {}", suggestion(template, files.iter().map(String::as_str))),
    };
    format!("there is no file {}, relative to the project{hint}", excerpt(template))
}

/// `dotted` may end in a key that has dots of its own, such as one of a `map`.
fn drop_key(tree: &mut Tree, dotted: &str) -> Result<(), String> {
    let Some(entries) = tree.entries_mut() else {
        return Err(format!("the template has no {} here; a list is given again whole", excerpt(dotted)));
    };
    if entries.shift_remove(dotted).is_some() {
        return Ok(());
    }
    let (first, rest) = dotted.split_once('.').unwrap_or((dotted, ""));
    if let Some(inner) = entries.get_mut(first) {
        return drop_key(inner, rest);
    }
    Err(format!(
        "the template has no {} here; {}",
        excerpt(first),
        suggestion(first, entries.keys().map(String::as_str))
    ))
}
