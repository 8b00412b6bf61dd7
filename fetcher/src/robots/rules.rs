//! The rules of one robots.txt for one crawler. robotxt matches the paths, and is given only this crawler's
//! rules: it would end a group at a `Crawl-delay` line, and not see `creel` in `User-agent: creel/1.0`.

use std::time::Duration;

use robotxt::BYTE_LIMIT;
use url::Url;

const BOM: &[u8] = b"\xef\xbb\xbf";

pub struct RobotsRules {
    paths: robotxt::Robots,
    crawl_delay: Option<Duration>,
}

/// All the groups for one name, merged.
#[derive(Default)]
struct Group {
    is_named: bool,
    /// The present group has this name.
    is_open: bool,
    /// The name is in the latest run of `User-agent` lines.
    takes_delay: bool,
    lines: Vec<u8>,
    crawl_delay: Option<Duration>,
}

impl RobotsRules {
    pub fn parse(file: &[u8], user_agent: &str) -> Self {
        let token = product_token(user_agent.as_bytes());
        let mut groups: [Group; 2] = Default::default();
        let (mut has_rules, mut has_delay) = (false, false);
        for (line, key, value) in records(file) {
            match &*key {
                b"useragent" => {
                    let is_own = !token.is_empty() && product_token(value).eq_ignore_ascii_case(token);
                    let is_any = value.split(u8::is_ascii_whitespace).next() == Some(b"*");
                    for (group, is_meant) in groups.iter_mut().zip([is_own, is_any]) {
                        group.is_named |= is_meant;
                        // Only a rule ends a group. Yet a delay is plainly meant for the names just above it.
                        group.is_open = is_meant || (group.is_open && !has_rules);
                        group.takes_delay = is_meant || (group.takes_delay && !has_rules && !has_delay);
                    }
                    (has_rules, has_delay) = (false, false);
                }
                b"crawldelay" => {
                    has_delay = true;
                    for group in groups.iter_mut().filter(|group| group.takes_delay) {
                        group.crawl_delay = group.crawl_delay.max(seconds(value));
                    }
                }
                b"allow" | b"disallow" | b"dissallow" | b"dissalow" | b"disalow" | b"diasllow" | b"disallaw" => {
                    has_rules = true;
                    for group in groups.iter_mut().filter(|group| group.is_open) {
                        group.lines.extend([line, b"\n"].concat());
                    }
                }
                _ => {}
            }
        }
        let [own, any] = groups;
        let Group { lines, crawl_delay, .. } = if own.is_named { own } else { any };
        Self { paths: robotxt::Robots::parse(&[b"user-agent:*\n", &*lines].concat(), "*"), crawl_delay }
    }

    pub fn allows(&self, url: &Url) -> bool {
        self.paths.is_url_allowed(url)
    }

    pub fn crawl_delay(&self) -> Option<Duration> {
        self.crawl_delay
    }
}

/// Each whole line within the limit, with its key, as lower-case letters, and its value.
fn records(file: &[u8]) -> impl Iterator<Item = (&[u8], Vec<u8>, &[u8])> {
    let is_line_end = |byte: &u8| matches!(byte, b'\r' | b'\n');
    let file = file.get(..=BYTE_LIMIT).map_or(file, |head| &head[..head.iter().rposition(is_line_end).unwrap_or(0)]);
    // Files that passed through a careless editor keep only the start of their byte order mark.
    let file = &file[file.iter().zip(BOM).take_while(|(byte, mark)| byte == mark).count()..];
    file.split(is_line_end).filter_map(|line| {
        let line = line.split(|byte| *byte == b'#').next()?.trim_ascii();
        let colon = line.iter().position(|byte| *byte == b':');
        let (key, value) = line.split_at(colon.or_else(|| line.iter().position(u8::is_ascii_whitespace))?);
        let key = key.iter().filter(|byte| !b" \t-".contains(byte)).map(u8::to_ascii_lowercase).collect();
        Some((line, key, value[1..].trim_ascii()))
    })
}

/// The name that a user agent begins with. It has no digits, so `bot2` is `bot` both here and in the file.
fn product_token(user_agent: &[u8]) -> &[u8] {
    user_agent.split(|byte| !byte.is_ascii_alphabetic() && !b"-_".contains(byte)).next().unwrap_or_default()
}

fn seconds(value: &[u8]) -> Option<Duration> {
    let seconds = str::from_utf8(value).ok()?.parse().ok().filter(|n: &f64| n.is_finite() && *n >= 0.0)?;
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(file: &str, path: &str) -> bool {
        let url = format!("http://shop.example{path}").parse().unwrap();
        RobotsRules::parse(file.as_bytes(), "creel/0.1 (+http://me.example)").allows(&url)
    }

    fn delay(file: &str) -> Option<f64> {
        RobotsRules::parse(file.as_bytes(), "creel/0.1").crawl_delay().map(|delay| delay.as_secs_f64())
    }

    #[test]
    fn a_group_for_the_product_token_replaces_the_one_for_all() {
        let file = "User-agent: *\nDisallow: /a\n\nUser-agent: Creel/2\nDisallow: /b\nUser-agent: creels\nDisallow: /c";
        assert_eq!(["/a", "/b", "/c"].map(|path| allows(file, path)), [true, false, true]);
    }

    #[test]
    fn a_crawl_delay_ends_no_group_but_belongs_to_the_names_above_it() {
        let file = "User-agent: creel\nCrawl-delay: 0.5\n\nUser-agent: other\nCrawl-delay: 900\nDisallow: /a";
        assert_eq!((allows(file, "/a"), delay(file)), (false, Some(0.5)));
        assert_eq!(delay("User-agent: *\nDisallow: /a\nCrawl-delay: 2 # please"), Some(2.0));
        for value in ["soon", "-1", "NaN", "inf", ""] {
            assert_eq!(delay(&format!("User-agent: *\nCrawl-delay: {value}")), None);
        }
    }

    #[test]
    fn a_line_that_the_limit_cuts_is_left_out() {
        let (head, cut) = ("User-agent: *\nDisallow: /a\n", "\nDisallow: /");
        let file = format!("{head}{}{cut}b\nDisallow: /c\n", "#".repeat(BYTE_LIMIT - head.len() - cut.len()));
        assert_eq!(["/a", "/b", "/c"].map(|path| allows(&file, path)), [false, true, true]);
    }
}
