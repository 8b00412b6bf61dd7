//! Tells a page's own content from what the site puts around every page.
//!
//! Only whole class names make chrome, because a wrapper such as `has-sidebar` holds the content too.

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
        let [id, class, role] = ["id", "class", "role"].map(|name| element.attr(name).unwrap_or_default());
        let action = if name == "form" { element.attr("action").unwrap_or_default() } else { "" };
        let mut names = class.split_ascii_whitespace().chain([id, role]);
        let is_box = matches!(name, "div" | "section" | "aside" | "form" | "dialog" | "p" | "footer");
        if is_box && [id, class, action].into_iter().any(names_a_banner) {
            Self::Banner
        } else if is_hidden(element) {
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

fn names_a_banner(name: &str) -> bool {
    if name.len() < "gdpr".len() {
        return false;
    }
    let name = name.to_ascii_lowercase();
    let is_banner = |rest: &str| {
        let rest = rest.trim_start_matches(['s', '-', '_']);
        BOXES.iter().any(|word| rest.starts_with(word))
    };
    CONSENT.iter().any(|word| name.contains(word)) || name.split("cookie").skip(1).any(is_banner)
}

fn is_hidden(element: Element) -> bool {
    let is_unshown = |style: &str| style.contains("display:none") || style.contains("display: none");
    // Frameworks put these in every page, and hide them with a style sheet.
    let is_dormant = element.attr("id").is_some_and(|id| matches!(id, "blazor-error-ui" | "auraErrorMask"));
    is_dormant || element.attr("hidden").is_some() || element.attr("style").is_some_and(is_unshown)
}
