//! The fast HTML parser gives the reference's tree or hands over, and selectors find what scraper finds.

use creel_parser::{Agreement, compare_engines};
use fastrand::Rng;

#[rustfmt::skip]
const SELECTORS: &[&str] = &[
    "*", "a[href]", "div > p, li", ".x", "B.y", "#one", "p + p", "td ~ td", "li:nth-child(2n)", "b:nth-last-of-type(1)",
    ":empty", "div:has(> a)", ":not(div) b", ":root > *", "[type=HIDDEN]", "[*|href]", "[viewBox]", "foreignObject",
    "[class~=x]", "title", "x-y",
];

/// Each family is a part of the standard whose rules meet one another. A page draws on one or two.
#[rustfmt::skip]
const FAMILIES: &[&[&str]] = &[
    &["a", "b", "i", "nobr", "font", "em", "div", "p", "span", "li", "button", "object", "h1"],
    &["a", "b", "b", "i", "u", "s", "div", "p"],
    &["table", "tr", "td", "td", "td", "th", "tbody", "thead", "tfoot", "caption", "colgroup", "col", "template"],
    &["ul", "ol", "li", "dl", "dd", "dt", "p", "div", "address", "h1", "h2", "pre", "listing", "hr", "br", "section"],
    &["form", "input", "select", "option", "optgroup", "button", "textarea", "fieldset", "img", "output", "label", "hr"],
    &["html", "head", "body", "title", "meta", "link", "script", "style", "noscript", "template", "base", "noframes"],
    &["svg", "svg", "g", "title", "desc", "foreignObject", "clipPath", "a", "font", "script", "p", "style", "use"],
    &["ruby", "rb", "rt", "rp", "rtc", "x-y", "X-Z", "é", "applet", "marquee", "iframe", "noembed", "source", "wbr"],
];
#[rustfmt::skip]
const RARE_TAGS: &[&str] = &[
    "math", "mi", "frameset", "frame", "plaintext", "xmp", "image", "isindex", "keygen", "dialog", "search", "menu",
    "blockquote", "blockquotes", "figcaption", "center", "details", "summary", "dir", "main", "nav", "header", "footer",
    "hgroup", "article", "aside", "figure", "embed", "area", "param", "track", "basefont", "bgsound", "big", "code",
    "small", "strike", "strong", "tt", "sub", "sup", "var", "h3", "h4", "h5", "h6", "legend", "time",
];
#[rustfmt::skip]
const ATTRIBUTES: &[&str] = &[
    " class=x", " class=\"x\ty\"", " CLASS='y'", " id=one", " href=\"?a=1&amp;b=2&copy=3&lt\"", " href=/a/", " hidden",
    " type=hidden", " type=\"HIDDEN\"", " form=f", " color=red", " viewbox='0 1'", " xlink:href=#a", " xml:lang=en",
    " xmlns=n", " xmlns:xlink=n", " refx=1", " a = 'b>c'", " =x", "/", " / b", " d='e'f", " é=\"é\"", " g=", " h=&#x41",
    " charset=utf-8", " charset=koi8-r", " charset=none", " http-equiv=content-type content='a; charset=gbk'",
    " shadowrootmode=open", " i=\"\r\n\"", " j<k", " data-1A=`",
];
#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "x", "two words", " ", " ", "\n", "\n", "\r\n", "\r", "\t y", "é日", "&amp;", "&notit;", "&#10;", "&#10", "&#13;",
    "&#x20;", "&nbsp", "&#0;", "&#x80;", "&#xD800;", "&#99999999999;", "&#", "&", "&NewLine;", "\u{feff}", "\u{c}",
    "1 < 2", "<!--c-->", "<!---->", "<!--a--!>", "<?p?>", "<![CDATA[a<b]]>",
];
#[rustfmt::skip]
const SCRAPS: &[&str] = &[
    "<", "</", ">", "/", "<!", "<!-", "<!--", "-->", "--!>", "-", "!", "\"", "'", "=", "</>", "</ x>", "<![CDATA[", "]]>",
    "<script>", "</script>", "<script ", "</SCRIPT", "<title>", "</title ", "<a ", "<!doctype html>", "&", "#", ";", "\0",
    "amp", "not", "x", "1", " ", "\r", "\n",
];
const DOCTYPES: &[&str] = &[
    "",
    "<!DOCTYPE html>",
    " <!--c--><!doctype HTML>\n<html>\n<head></head>\n<body>",
    "<!DOCTYPE HTML PUBLIC \"-//W3C//DTD HTML 4.01 Transitional//EN\">",
    "<!DOCTYPE html PUBLIC \"-//W3C//DTD XHTML 1.0 Strict//EN\" \"x.dtd\"><table><tr><td>",
];

fn pick<'a>(rng: &mut Rng, from: &[&'a str]) -> &'a str {
    from[rng.usize(..from.len())]
}

fn malformed(rng: &mut Rng) -> String {
    let families = [(); 2].map(|()| FAMILIES[rng.usize(..FAMILIES.len())]);
    let (scraps, texts, attributes) = ([0, 0, 5, 80][rng.usize(..4)], [5, 30][rng.usize(..2)], rng.usize(1..5));
    let (mut page, mut open) = (pick(rng, DOCTYPES).to_owned(), Vec::new());
    for _ in 0..rng.usize(1..50) {
        let family = if rng.u8(..30) == 0 { RARE_TAGS } else { families[rng.usize(..2)] };
        let name = pick(rng, family);
        let name = if rng.u8(..20) == 0 { name.to_uppercase() } else { name.to_owned() };
        if rng.u8(..100) < scraps {
            page += pick(rng, SCRAPS);
        } else if rng.u8(..100) < texts {
            page += pick(rng, TEXTS);
        } else if rng.u8(..5) < 2 {
            page += &format!("</{}>", open.pop().filter(|_| rng.bool()).unwrap_or(name));
        } else {
            let attributes: String = (0..rng.usize(..attributes)).map(|_| pick(rng, ATTRIBUTES)).collect();
            page += &format!("<{name}{attributes}>");
            open.push(name);
        }
    }
    page
}

/// `CREEL_TEST_PAGES` sets how many, for a longer search.
#[test]
fn malformed_markup_gives_the_tree_of_the_reference() {
    let pages = std::env::var("CREEL_TEST_PAGES").map_or(8_000, |count| count.parse().unwrap());
    let mut fast = 0;
    for seed in 0..pages {
        let page = malformed(&mut Rng::with_seed(seed));
        let selectors = if seed % 16 == 0 { SELECTORS } else { &[] };
        let agreement = compare_engines(&page, selectors).unwrap_or_else(|why| panic!("seed {seed}: {page:?}: {why}"));
        fast += u64::from(agreement == Agreement::Fast);
    }
    println!("{fast} of {pages} by the fast parser");
    assert!(fast > pages / 2 && fast < pages, "{fast} of {pages} by the fast parser");
}

#[test]
fn a_page_cut_short_anywhere_gives_the_tree_of_the_reference() {
    let page = "<!doctype html><title>a&amp;b</title><script><!--<script></script>--></script><p id='é' b=c d>x&lt;\r\n\
                <!--c--><svg><![CDATA[d]]></svg><textarea>\ne</textarea ></p\t></body></html>";
    for (end, _) in page.char_indices() {
        compare_engines(&page[..end], &["*"]).unwrap_or_else(|why| panic!("{:?}: {why}", &page[..end]));
    }
}

#[test]
fn the_usual_slips_stay_with_the_fast_parser() {
    for page in [
        "<p>a<p>b<ul><li>c<li>d</ul></div></p>",
        "<b>a<i>b<p>c</b>d</i>e",
        "<a href=1>a<div><a href=2>b</div>",
        "</head> <script>a</script><!--b--><body id=a><body class=b></body><!--c--></html>\n<p>d",
        "<table><form><input type=hidden><tr><td>a<td><b>b</div><tr></form></table>c",
        "<svg viewbox=1><use xlink:href=a href=b /><foreignObject><p>a</p></foreignObject></svg>",
    ] {
        assert_eq!(compare_engines(page, SELECTORS), Ok(Agreement::Fast), "{page}");
    }
}

#[test]
fn what_would_cost_the_fast_parser_more_than_linear_time_is_handed_over() {
    let numbered = |count, write: &dyn Fn(usize) -> String| (0..count).map(write).collect::<String>();
    for page in [
        "<div>".repeat(600),
        format!("<p{}>", numbered(400, &|n| format!(" a{n}"))),
        "text</x a='&lt;'>".repeat(2000),
        numbered(300, &|n| format!("<body a{n}>")),
        format!("<p>{}{}", numbered(100, &|n| format!("<b id={n}>")), "<p>a".repeat(100)),
        format!("{}<div>{}{}", numbered(100, &|n| format!("<b id={n}>")), "<br>".repeat(500), "</b>".repeat(200)),
    ] {
        assert_eq!(compare_engines(&page, &[]), Ok(Agreement::HandedOver), "{}", &page[..40]);
    }
}
