//! Tells a page's own content from what the site puts around every page.
//!
//! Only whole class names make chrome, because a wrapper such as `has-sidebar` holds the content too.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::html::Element;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Zone {
    Content,
    /// Navigation, header, footer, sidebars and dialogs.
    Chrome,
    /// A box that asks for consent to cookies.
    Banner,
    Hidden,
}

#[rustfmt::skip]
const CHROME: &[&str] = &[
    "nav", "navbar", "navigation", "main-nav", "site-nav", "main-menu", "header", "site-header", "masthead", "topbar",
    "top-bar", "footer", "site-footer", "page-footer", "sidebar", "side-bar", "breadcrumb", "breadcrumbs", "modal",
    "dropdown-menu", "banner", "contentinfo", "complementary", "dialog",
];
const CONSENT: &[&str] =
    &["consent", "gdpr", "onetrust", "didomi", "cookiebot", "usercentrics", "qc-cmp", "sp_message"];
/// What follows "cookie" in a banner's name, and not in a baker's.
const BOXES: &[&str] =
    &["banner", "bar", "notic", "notif", "law", "popup", "modal", "wall", "dialog", "message", "overlay", "warn"];

impl Zone {
    /// The zone of an element that stands in this one.
    pub fn of_child(self, element: Element, is_in_article: bool) -> Self {
        let name = element.name();
        if matches!(self, Self::Banner | Self::Hidden) || matches!(name, "html" | "body" | "a" | "li" | "option") {
            return self;
        }
        let Marks { id, class, role, action, is_hidden } = Marks::of(element);
        let action = if name == "form" { action } else { "" };
        let mut names = class.split_ascii_whitespace().chain([id, role]);
        let is_box = matches!(name, "div" | "section" | "aside" | "form" | "dialog" | "p" | "footer");
        if is_box && [id, class, action].into_iter().any(names_a_banner) {
            Self::Banner
        } else if is_hidden {
            Self::Hidden
        } else if name == "main" || role == "main" {
            Self::Content
        } else if matches!(name, "nav" | "aside" | "dialog")
            || !is_in_article
                && (matches!(name, "header" | "footer")
                    || is_box && names.any(|name| CHROME.iter().any(|chrome| name.eq_ignore_ascii_case(chrome))))
        {
            Self::Chrome
        } else {
            self
        }
    }
}

/// What an element's attributes say of its zone.
struct Marks<'a> {
    id: &'a str,
    class: &'a str,
    role: &'a str,
    action: &'a str,
    is_hidden: bool,
}

impl<'a> Marks<'a> {
    fn of(element: Element<'a>) -> Self {
        let [id, class, role, action, style, hidden] =
            element.attrs(["id", "class", "role", "action", "style", "hidden"]);
        let is_unshown = |style: &str| style.contains("display:none") || style.contains("display: none");
        // Frameworks put these in every page, and hide them with a style sheet.
        let is_dormant = matches!(id, Some("blazor-error-ui" | "auraErrorMask"));
        let is_hidden = is_dormant || hidden.is_some() || style.is_some_and(is_unshown);
        let [id, class, role, action] = [id, class, role, action].map(Option::unwrap_or_default);
        Self { id, class, role, action, is_hidden }
    }
}

fn names_a_banner(name: &str) -> bool {
    static HINTS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
        let mut hints = AhoCorasick::builder();
        hints.ascii_case_insensitive(true).prefilter(false).build(CONSENT.iter().chain(&["cookie"])).ok()
    });
    if name.len() < "gdpr".len() || HINTS.as_ref().is_some_and(|hints| !hints.is_match(name)) {
        return false;
    }
    let name = name.to_ascii_lowercase();
    let is_banner = |rest: &str| {
        let rest = rest.trim_start_matches(['s', '-', '_']);
        BOXES.iter().any(|word| rest.starts_with(word))
    };
    CONSENT.iter().any(|word| name.contains(word)) || name.split("cookie").skip(1).any(is_banner)
}
