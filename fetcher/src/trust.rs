//! Which origins may be given a source's credentials. The source file alone decides: no response adds one.

use std::collections::HashSet;

use creel_shared::project::{AuthHost, Page, Part, Source};
use creel_shared::secret::Vault;
use url::{Origin, Url};

pub(crate) struct Trust {
    starts: HashSet<Origin>,
    hosts: Vec<AuthHost>,
    /// A `follow` whose `url` names a secret gives that one placeholder to its own origin.
    named: Vec<(Origin, String)>,
}

impl Trust {
    pub fn new(source: &Source, vault: &Vault) -> Self {
        let origin = |url: &Url| vault.address(url).map(|address| address.origin());
        let mut named = Vec::new();
        for (url, template) in source.pages.iter().flat_map(Page::built_links) {
            named.extend(template.parts().iter().filter_map(|part| match part {
                Part::Secret(name) => Some((origin(&url)?, name.to_string())),
                _ => None,
            }));
        }
        Self {
            starts: source.pages.iter().flat_map(Page::named_urls).filter_map(origin).collect(),
            hosts: source.fetch.auth.iter().flat_map(|auth| auth.hosts.clone()).collect(),
            named,
        }
    }

    pub fn may_have_credentials(&self, origin: &Origin) -> bool {
        self.starts.contains(origin) || self.hosts.iter().any(|host| host.covers(origin))
    }

    /// The origins that a `follow` gives a secret to.
    pub fn named_origins(&self) -> impl Iterator<Item = &Origin> {
        self.named.iter().map(|(origin, _)| origin)
    }

    pub fn may_have(&self, origin: &Origin, placeholder: &str) -> bool {
        self.may_have_credentials(origin) || self.named.iter().any(|(own, named)| own == origin && named == placeholder)
    }
}
