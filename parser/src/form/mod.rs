//! The next page by submitting a form, as a browser would that runs no script.
//!
//! While the page says that there is more, a form that cannot be sent is a fault and never the end.

mod controls;

use std::collections::BTreeMap;

use creel_shared::project::{Enctype, Entry, FieldValue, Given, Selector, Submission};
use creel_shared::response::{Request, Via};
use creel_shared::text::{excerpt, printable};
use encoding_rs::{Encoding, UTF_8};
use url::Url;

use self::controls::Control;
use crate::item::Item;
use crate::links;
use crate::select::{Scope, Selection};

/// What a `set` selector found.
struct Found {
    value: String,
    /// An empty value says nothing, though a button that has none still does.
    says_more: bool,
}

/// `records` is how many the page holds, if its kind has anything that counts them.
pub fn next(selection: &Selection, submission: &Submission, records: Option<usize>) -> Result<Option<Request>, String> {
    let has_selectors = submission.selectors().next().is_some();
    // A start page may be the bare search form.
    if !has_selectors && records == Some(0) && selection.fetch.via == Via::Next {
        return Ok(None);
    }
    let Some(set) = values(selection, submission)? else { return Ok(None) };
    let document = selection.body.html().ok_or("`next` submits a form, and the body is not HTML")?;
    let Some(form) = submission.form.iter().find_map(|css| document.select(css).next()) else {
        let tried: Vec<_> = submission.form.iter().map(|css| excerpt(&css.text)).collect();
        let hint = if has_selectors { "" } else { "; if the last page has none, give a field of `set` a selector" };
        let why = format!("`next.set` found a next page, but `form` found nothing: {}{hint}", tried.join(", "));
        return if submission.set.is_empty() { Ok(None) } else { Err(why) };
    };
    if form.name() != "form" {
        return Err(format!("`next.form` found a <{}>; select the <form> itself", printable(form.name())));
    }
    let controls = controls::of(document, form);
    let button = button(&controls, &set);
    if button.is_some_and(|button| button.is_disabled) {
        return Ok(None);
    }
    let encoding = match form.attr("accept-charset") {
        Some(labels) => {
            labels.split([' ', ',']).find_map(|label| Encoding::for_label(label.as_bytes())).unwrap_or(UTF_8)
        }
        None => selection.body.encoding(),
    };
    let encoding = encoding.output_encoding();
    let entries = overridden(controls::entries(&controls, encoding), &set, button);

    let setting =
        |name: &str| button.and_then(|button| button.element.attr(&format!("form{name}"))).or(form.attr(name));
    let mut request = Request::get(action(selection, setting("action").unwrap_or_default())?);
    let is_post = setting("method").is_some_and(|method| method.eq_ignore_ascii_case("post"));
    let enctype = setting("enctype").filter(|_| is_post).map_or(Enctype::UrlEncoded, Enctype::named);
    let written = enctype.write(&entries, encoding).ok_or_else(|| {
        format!("the form is not URL-encoded and holds text in {}, which cannot be sent", encoding.name())
    })?;
    if is_post {
        (request.method, request.body) = ("POST".into(), Some(written));
    } else {
        request.url.set_query(Some(&written));
    }
    Ok(Some(request))
}

/// Nothing, if a selector misses or all that they find is empty. One alone may be, as a postback's argument often is.
fn values<'a>(selection: &Selection, submission: &'a Submission) -> Result<Option<BTreeMap<&'a str, String>>, String> {
    let (mut values, mut says_more) = (BTreeMap::new(), submission.selectors().next().is_none());
    for (name, value) in &submission.set {
        let value = match value {
            FieldValue::Constant(template) => template.fill(Given::NONE, |value, _| value.to_owned()),
            FieldValue::Found(selector) => {
                let found = selection.of_page(selector, |page| find(selection, page, name, selector))?;
                says_more |= found.as_ref().is_some_and(|found| found.says_more);
                found.map(|found| found.value)
            }
        };
        let Some(value) = value else { return Ok(None) };
        values.insert(name.as_str(), value);
    }
    Ok(says_more.then_some(values))
}

fn find(selection: &Selection, page: &Scope, name: &str, selector: &Selector) -> Result<Option<Found>, String> {
    let matches = selection.every(page, selector, &Some, &Item::is_something);
    links::check_readable(&format!("next.set.{name}"), selector, &matches)?;
    let Some(item) = matches.iter().flatten().find(|item| item.is_something()) else { return Ok(None) };
    let value = match item.element().map(|element| (element, element.name())) {
        Some((control, "input" | "button")) => control.attr("value").unwrap_or_default().to_owned(),
        Some((option, "option")) => controls::option_value(option).into_owned(),
        _ => item.text().as_str().to_owned(),
    };
    Ok(Some(Found { says_more: !value.trim().is_empty() || item.element().is_some_and(controls::submits), value }))
}

/// The submit button that `set` names, which is the one pressed. Several of one name differ by value.
fn button<'c, 'a>(controls: &'c [Control<'a>], set: &BTreeMap<&str, String>) -> Option<&'c Control<'a>> {
    let named = controls.iter().filter(|control| set.contains_key(control.name) && controls::submits(control.element));
    named.min_by_key(|Control { element, name, is_disabled }| {
        (element.attr("value") != set.get(name).map(String::as_str), *is_disabled)
    })
}

/// A value that is set takes the place of the first entry of its name, and of all the others. Else it comes last.
fn overridden<'a>(
    entries: Vec<Entry<'a>>,
    set: &'a BTreeMap<&str, String>,
    button: Option<&Control>,
) -> Vec<Entry<'a>> {
    let entry = |name: String, value: &'a str| Entry { name: name.into(), value: value.into(), is_file: false };
    let mut left: BTreeMap<&str, &str> = set.iter().map(|(name, value)| (*name, value.as_str())).collect();
    let mut sent = Vec::new();
    for own in entries {
        match left.remove(&*own.name) {
            Some(value) => sent.push(entry(own.name.into_owned(), value)),
            None => sent.extend((!set.contains_key(&*own.name)).then_some(own)),
        }
    }
    let picture = button.filter(|button| controls::kind(button.element) == "image").map(|button| button.name);
    for (name, value) in left {
        match picture {
            // A picture sends where it was clicked.
            Some(picture) if picture == name => {
                sent.extend(["x", "y"].map(|axis| entry(format!("{name}.{axis}"), "0")))
            }
            _ => sent.push(entry(name.to_owned(), value)),
        }
    }
    sent
}

fn action(selection: &Selection, written: &str) -> Result<Url, String> {
    // With no action a form goes to its own page, whatever `<base>` says.
    let url = match written.trim() {
        "" => Some(selection.fetch.final_url().clone()),
        written => selection.body.resolve(written).ok(),
    };
    url.and_then(|url| links::from_page(selection, url)).ok_or_else(|| {
        format!("the form's action, {}, is not an http(s) URL, and scripts are not run", excerpt(written))
    })
}
