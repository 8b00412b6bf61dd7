//! The origins that a source file writes out. Secrets go to these, and never to one that a page chooses.

use url::Url;

use super::page::Page;
use super::source::Source;
use super::template::{Part, Template};
use crate::secret::url_with_placeholders;

impl Source {
    /// A URL on each origin that the file names, some of which may be stand-ins.
    pub fn written_urls(&self) -> impl Iterator<Item = Url> + '_ {
        let login = self.fetch.auth.as_ref().and_then(|auth| auth.login_url());
        let named = self.pages.iter().flat_map(Page::named_urls).chain(login).cloned();
        named.chain(self.pages.iter().flat_map(Page::built_links).map(|(url, _)| url))
    }
}

impl Page {
    /// Each `url` of a `follow` whose origin no scraped value can change, with a URL on that origin.
    pub fn built_links(&self) -> impl Iterator<Item = (Url, &Template)> {
        self.link_urls().filter_map(|template| {
            let (one, other) = (sample(template, "1")?, sample(template, "2")?);
            (one.origin() == other.origin()).then_some((one, template))
        })
    }
}

fn sample(template: &Template, value: &str) -> Option<Url> {
    let parts = template.parts().iter().map(|part| match part {
        Part::Text(text) => text.clone(),
        Part::Secret(name) => name.to_string(),
        _ => value.to_owned(),
    });
    url_with_placeholders(&parts.collect::<String>()).ok()
}
