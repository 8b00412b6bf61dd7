//! The text that is kept for a parser version: the source, merged with its templates, without the keys that say
//! where and how to fetch, or when to publish.

use toml::{Table, Value};

use super::toml_file::Node;
use super::{database, vars};

pub(super) fn of(root: &Node, keeps_max_body: bool) -> Option<String> {
    let Value::Table(mut source) = root.to_toml()? else { return None };
    let declared = source.remove("vars");
    let max_body = source.get("fetch").and_then(|fetch| fetch.get("max_body")).filter(|_| keeps_max_body).cloned();
    source.retain(|key, _| {
        !matches!(key, "fetch" | "gates" | "incremental" | "schedule" | "mask_key" | "checks" | "holidays")
    });
    source.extend(max_body.map(|size| ("fetch".to_owned(), Table::from_iter([("max_body".to_owned(), size)]).into())));
    for (_, page) in source.get_mut("pages")?.as_table_mut()?.iter_mut() {
        let is_for_fetching =
            |key: &str| matches!(key, "start" | "start_file" | "sitemap" | "method" | "body" | "json_body" | "form");
        page.as_table_mut()?.retain(|key, _| !is_for_fetching(key) && !database::KEYS.contains(&key));
    }
    // A var that only fetching uses can change under the same version.
    let rules = Value::Table(source.clone());
    let named =
        declared.iter().filter_map(Value::as_table).flatten().filter(|(name, _)| vars::is_named_in(&rules, name));
    let filled = named.map(|(name, value)| match (value, root.var(name)) {
        (Value::String(_), Some(var)) => (name.clone(), var.text.replace("${", "$${").into()),
        _ => (name.clone(), value.clone()),
    });
    let vars = Some(filled.collect::<Table>()).filter(|vars| !vars.is_empty());
    toml::to_string(&vars.map(|vars| ("vars".to_owned(), vars.into())).into_iter().chain(source).collect::<Table>())
        .ok()
}
