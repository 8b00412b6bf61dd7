//! An ASP.NET grid, whose view state is new in every response.

use std::sync::{Arc, Mutex};

use super::Example;
use crate::support::{Answer, Project, Recorder, Seen};

const FILE: &str = "sources/council_grid.toml";
const REFERENCES: &str = "SELECT string_agg(reference, ' ' ORDER BY reference) FROM council_grid.applications";

struct Council {
    /// Two to a page.
    references: Vec<&'static str>,
    /// It answers every postback with its first page.
    is_stuck: bool,
    responses: usize,
}

fn view_state(response: usize) -> String {
    format!(" /wEP+{response} a&b/c== ")
}

fn grid(council: &mut Council, seen: &Seen) -> Answer {
    let page: usize = if seen.method == "GET" {
        1
    } else {
        let fields: Vec<_> = url::form_urlencoded::parse(seen.body.as_bytes()).map(|(name, _)| name).collect();
        let is_valid = fields == ["__EVENTTARGET", "__EVENTARGUMENT", "__VIEWSTATE", "ctl00$Main$Ward"]
            && seen.field("__VIEWSTATE") == view_state(council.responses)
            && seen.field("__EVENTTARGET") == "ctl00$Main$Applications"
            && seen.field("ctl00$Main$Ward") == "All wards"
            && seen.header("content-type") == "application/x-www-form-urlencoded"
            && seen.header("origin") == format!("http://{}", seen.header("host"))
            && seen.header("cookie") == "session=1";
        if !is_valid {
            return Answer::new(400, "text/plain", format!("Invalid postback: {}", seen.body));
        }
        if council.is_stuck { 1 } else { seen.field("__EVENTARGUMENT").strip_prefix("Page$").unwrap().parse().unwrap() }
    };
    council.responses += 1;
    let pages: Vec<_> = council.references.chunks(2).collect();
    let row = |reference| format!("<tr class=row><td>{reference}<td>1 High St<td>03/04/2025");
    let link = |number| match number == page {
        true => format!("<td><span>{number}</span>"),
        false => {
            format!("<td><a href=\"javascript:__doPostBack('ctl00$Main$Applications','Page${number}')\">{number}</a>")
        }
    };
    let html = format!(
        r#"<title>Planning</title><form id=aspnetForm method=post action="./Search.aspx">
        <input type=hidden name=__EVENTTARGET><input type=hidden name=__EVENTARGUMENT>
        <input type=hidden name=__VIEWSTATE value="{}">
        <select name="ctl00$Main$Ward"><option>All wards<option>North</select>
        <input type=submit name="ctl00$Main$Search" value=Search>
        <table id=applications>{}<tr class=pager><td><table><tr>{}</table></table></form>"#,
        view_state(council.responses).replace('&', "&amp;"),
        pages[page - 1].iter().map(row).collect::<String>(),
        (1..=pages.len()).map(link).collect::<String>(),
    );
    Answer::new(200, "text/html", html).with("set-cookie", "session=1")
}

fn council() -> (Arc<Mutex<Council>>, Recorder, Example) {
    let council = Council { references: vec!["A", "B", "C", "D", "E"], is_stuck: false, responses: 0 };
    let council = Arc::new(Mutex::new(council));
    let served = council.clone();
    let site = Recorder::new(move |seen| grid(&mut served.lock().unwrap(), seen));
    let example = Example::new(&[FILE], &site.url(""));
    (council, site, example)
}

fn edit(project: &Project, old: &str, new: &str) {
    let source = std::fs::read_to_string(project.path(FILE)).unwrap();
    assert!(source.contains(old));
    project.write(FILE, source.replace(old, new));
}

#[test]
fn every_page_is_a_post_to_one_url() {
    let (council, site, mut example) = council();
    example.creel("run", 0);
    assert_eq!(example.value(REFERENCES), "A B C D E");
    assert_eq!(
        example.value("SELECT DISTINCT address, received FROM council_grid.applications"),
        "1 High St|2025-04-03"
    );
    let requests: Vec<_> = site.seen().iter().map(|seen| format!("{} {}", seen.method, seen.path)).collect();
    assert_eq!(requests, ["GET /Planning/Search.aspx", "POST /Planning/Search.aspx", "POST /Planning/Search.aspx"]);

    // A row whose key cannot be read stays, though its page's request is a new one. One that is absent goes.
    edit(&example, "[fetch]", "[gates]\nmax_rejected = '50%'\n[fetch]");
    council.lock().unwrap().references = vec!["A", "B", "C", "", "F"];
    example.creel("run", 0);
    assert_eq!(example.value(REFERENCES), "A B C D F");
    example.rebuilds("council_grid", &["applications", "applications_history"]);
}

#[test]
fn tables_with_no_key_know_a_page_again_under_a_new_view_state() {
    for (load, expected) in [("append", "A B C D E X"), ("by_page", "A B C E X")] {
        let (council, _site, mut example) = council();
        edit(&example, "key = \"reference\"\nload = \"snapshot\"", &format!("load = '{load}'"));
        example.creel("run", 0);
        council.lock().unwrap().references[3] = "X";
        example.creel("run", 0);
        assert_eq!(example.value(REFERENCES), expected);
        example.rebuilds("council_grid", &["applications"]);
    }
}

#[test]
fn a_grid_that_ignores_its_postbacks_is_stopped_and_removes_nothing() {
    let (council, site, example) = council();
    example.creel("run", 0);
    council.lock().unwrap().is_stuck = true;
    example.creel("run", 1);
    assert_eq!(site.seen().len(), 3 + 2);
    assert_eq!(example.last_run("status"), "partial");
    assert_eq!(example.value(REFERENCES), "A B C D E");
}

#[test]
fn a_run_that_stops_short_names_the_page_that_it_did_not_submit() {
    let (_, site, example) = council();
    edit(&example, "[fetch]", "[fetch]\nmax_pages = 2");
    let outcome = example.creel("run", 1);
    let said = outcome.stdout + &outcome.stderr;
    assert!(said.contains(&site.url("/Planning/Search.aspx")) && said.contains("`max_pages` was reached"), "{said}");
}
