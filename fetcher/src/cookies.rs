//! The cookies of one run, kept and sent as a browser would. They live in memory alone.

use std::cmp::Reverse;
use std::sync::Mutex;

use cookie_store::CookieStore;
use reqwest::header::{HeaderMap, HeaderValue, SET_COOKIE};
use url::Url;

use crate::host::locked;

#[derive(Default)]
pub(crate) struct Cookies(Mutex<CookieStore>);

impl Cookies {
    pub fn keep(&self, url: &Url, headers: &HeaderMap) {
        for line in headers.get_all(SET_COOKIE) {
            // A browser ignores a cookie that is malformed or is for another domain.
            let _ = locked(&self.0).parse(&String::from_utf8_lossy(line.as_bytes()), url);
        }
    }

    /// The `Cookie` header for `url`. A cookie that the site has set replaces one of the same name in `declared`.
    pub fn header(&self, url: &Url, declared: Option<&HeaderValue>) -> Option<HeaderValue> {
        let store = locked(&self.0);
        let mut cookies = store.matches(url);
        // Servers take the first of a name, which RFC 6265 makes the one with the longest path.
        cookies.sort_by_key(|cookie| (Reverse(cookie.path.len()), cookie.name()));
        let declared = declared.map(|value| String::from_utf8_lossy(value.as_bytes())).unwrap_or_default();
        let is_replaced = |pair: &str| cookies.iter().any(|cookie| pair.split('=').next() == Some(cookie.name()));
        let declared = declared.split(';').map(str::trim).filter(|pair| !pair.is_empty() && !is_replaced(pair));
        let set = cookies.iter().map(|cookie| format!("{}={}", cookie.name(), cookie.value()));
        let pairs: Vec<String> = declared.map(str::to_owned).chain(set).collect();
        let mut header = HeaderValue::try_from(pairs.join("; ")).ok().filter(|header| !header.is_empty())?;
        header.set_sensitive(true);
        Some(header)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jar(lines: &[&'static str]) -> Cookies {
        let cookies = Cookies::default();
        let headers = lines.iter().map(|line| (SET_COOKIE, HeaderValue::from_static(line))).collect();
        cookies.keep(&"https://www.shop.example/".parse().unwrap(), &headers);
        cookies
    }

    #[test]
    fn a_cookie_goes_by_its_domain_path_scheme_and_expiry() {
        let cookies = jar(&[
            "host=1",
            "wide=1; Domain=shop.example",
            "deep=1; Path=/cart",
            "safe=1; Secure",
            "old=1",
            "old=; Max-Age=0",
            "alien=1; Domain=other.example",
        ]);
        let sent = |url: &str| cookies.header(&url.parse().unwrap(), None);
        assert_eq!(sent("https://www.shop.example/cart/1").unwrap(), "deep=1; host=1; safe=1; wide=1");
        assert_eq!(sent("http://www.shop.example/cartoon").unwrap(), "host=1; wide=1");
        assert_eq!(sent("https://img.shop.example/").unwrap(), "wide=1");
        assert_eq!(sent("https://other.example/"), None);
    }

    #[test]
    fn a_cookie_from_the_site_replaces_a_declared_one() {
        let declared = HeaderValue::from_static("id=old; consent=yes");
        let sent = jar(&["id=new"]).header(&"https://www.shop.example/".parse().unwrap(), Some(&declared));
        assert_eq!(sent.unwrap(), "consent=yes; id=new");
    }
}
