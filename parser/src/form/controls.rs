//! A form's controls and what they send, by the HTML standard's "constructing the entry list".

use std::borrow::Cow;
use std::collections::HashMap;

use creel_shared::project::Entry;
use encoding_rs::Encoding;

use crate::html::{Document, Element};

pub struct Control<'a> {
    pub element: Element<'a>,
    pub name: &'a str,
    /// By its own attribute, or a fieldset's.
    pub is_disabled: bool,
}

/// The named controls that belong to a form, in document order.
pub fn of<'a>(document: &'a Document, form: Element<'a>) -> Vec<Control<'a>> {
    let (mut controls, mut first_with_id) = (Vec::new(), None);
    let id = form.attr("id").filter(|id| !id.is_empty());
    // Each with the nearest form around it, and whether a fieldset disables it.
    let mut waiting = vec![(document.root(), None, false)];
    while let Some((element, around, is_barred)) = waiting.pop() {
        if first_with_id.is_none() && id.is_some() && element.attr("id") == id {
            first_with_id = Some(element.id());
        }
        let is_disabled = element.attr("disabled").is_some();
        if let ("input" | "button" | "select" | "textarea", Some(name)) = (element.name(), element.attr("name")) {
            let is_owned = match element.attr("form") {
                Some(named) => Some(named) == id,
                None => document.form_open_at(element).or(around) == Some(form.id()),
            };
            let control = Control { element, name, is_disabled: is_disabled || is_barred };
            controls.extend((is_owned && !name.is_empty()).then_some(control));
        }
        let around = if element.name() == "form" { Some(element.id()) } else { around };
        let bars = is_disabled && element.name() == "fieldset";
        let legend = element.children().find(|child| bars && child.name() == "legend").map(Element::id);
        let (start, children) = (waiting.len(), element.children().filter(|_| element.name() != "datalist"));
        waiting.extend(children.map(|child| (child, around, is_barred || bars && Some(child.id()) != legend)));
        waiting[start..].reverse();
    }
    // The `form` attribute names the first element with that id, whatever it is.
    controls.retain(|control| control.element.attr("form").is_none() || first_with_id == Some(form.id()));
    controls
}

/// What the controls send as they stand. No button is among them.
pub fn entries<'a>(controls: &[Control<'a>], encoding: &'static Encoding) -> Vec<Entry<'a>> {
    let is_checked = |control: &Control| control.element.attr("checked").is_some();
    // Checking a radio button unchecks the others of its name, so the last one wins.
    let radios = controls.iter().filter(|control| kind(control.element) == "radio" && is_checked(control));
    let chosen: HashMap<_, _> = radios.map(|radio| (radio.name, radio.element.id())).collect();
    let mut entries = Vec::new();
    for control @ &Control { element, name, .. } in controls.iter().filter(|control| !control.is_disabled) {
        let (kind, value) = (kind(element), element.attr("value"));
        let one_line = |text: &str| Cow::Owned(text.replace(['\r', '\n'], ""));
        let values = match &*kind {
            "submit" | "image" | "reset" | "button" => Vec::new(),
            "checkbox" if !is_checked(control) => Vec::new(),
            "radio" if chosen.get(name) != Some(&element.id()) => Vec::new(),
            "checkbox" | "radio" => vec![value.unwrap_or("on").into()],
            "select" => selected(element).into_iter().map(option_value).collect(),
            "textarea" => vec![element.verbatim_text().as_str().to_owned().into()],
            "file" => vec!["".into()],
            "hidden" if name.eq_ignore_ascii_case("_charset_") => vec![encoding.name().into()],
            "hidden" => vec![value.unwrap_or_default().into()],
            "email" | "url" => vec![one_line(value.unwrap_or_default().trim_ascii())],
            _ => vec![one_line(value.unwrap_or_default())],
        };
        entries.extend(values.into_iter().map(|value| Entry { name: name.into(), value, is_file: kind == "file" }));
    }
    entries
}

/// An input's or button's type, in lower case. For any other element, its name.
pub fn kind(element: Element) -> String {
    let stated = element.attr("type").unwrap_or_default().to_ascii_lowercase();
    match (element.name(), &*stated) {
        ("input", "select" | "textarea") => "text".to_owned(),
        ("input", _) | ("button", "reset" | "button") => stated,
        ("button", _) => "submit".to_owned(),
        (name, _) => name.to_owned(),
    }
}

pub fn submits(element: Element) -> bool {
    matches!(&*kind(element), "submit" | "image")
}

fn selected(select: Element<'_>) -> Vec<Element<'_>> {
    let is_enabled = |option: &Element| {
        let group = option.parent().filter(|parent| parent.name() == "optgroup");
        option.attr("disabled").or_else(|| group?.attr("disabled")).is_none()
    };
    let marked = select.elements_named("option").filter(|option| option.attr("selected").is_some());
    if select.attr("multiple").is_some() {
        return marked.filter(is_enabled).collect();
    }
    let is_drop_down =
        select.attr("size").and_then(|size| size.trim().parse::<u32>().ok()).is_none_or(|size| size <= 1);
    let first = || select.elements_named("option").find(is_enabled).filter(|_| is_drop_down);
    Vec::from_iter(marked.last().or_else(first).filter(is_enabled))
}

pub fn option_value(option: Element<'_>) -> Cow<'_, str> {
    let text = || option.verbatim_text().as_str().split_ascii_whitespace().collect::<Vec<_>>().join(" ").into();
    option.attr("value").map_or_else(text, Cow::Borrowed)
}
