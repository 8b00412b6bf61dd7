//! Google's robots.txt conformance cases, and real files.

use creel_fetcher::RobotsRules;
use data_encoding::BASE64;
use url::Url;

/// By line: cases that predate RFC 9309 and contradict it.
const EXCUSED: &[(&[usize], &str)] = &[
    (&[111, 113], "2.2.2: a URL is percent-encoded before it is compared, so it matches these rules"),
    (&[114], "2.2.2: a percent-encoded letter in a rule is decoded before it is compared"),
    (&[194, 200, 204, 345], "2.2.2: /robots.txt itself is always allowed"),
    (&[201, 202], "2.2.1: a product token has no digits, so AB42bot is AB, and obeys the group that names it"),
];

#[test]
fn the_conformance_cases_pass_but_where_the_rfc_overrules_them() {
    let (mut passed, mut wrong) = (0, Vec::new());
    for (line, case) in (1..).zip(super::records("robots/cases.jsonl")) {
        if case["google_specific"] == true {
            continue;
        }
        let text = |key: &str| case[key].as_str().unwrap();
        let exact = case["robots_txt_base64"].as_str().map(|file| BASE64.decode(file.as_bytes()).unwrap());
        let rules = RobotsRules::parse(&exact.unwrap_or_else(|| text("robots_txt").into()), text("agent"));
        let agrees = case["allowed"] == rules.allows(&text("url").parse().unwrap());
        match (agrees, EXCUSED.iter().find(|(lines, _)| lines.contains(&line))) {
            (true, None) => passed += 1,
            (false, Some((_, why))) => println!("robots: line {line} is excused: {why}"),
            (true, Some(_)) => wrong.push(format!("line {line} needs no excuse")),
            (false, None) => wrong.push(format!("line {line}: {case}")),
        }
    }
    println!("robots: {passed} cases pass");
    assert!(wrong.is_empty() && passed > 0, "{}", wrong.join("\n"));
}

#[test]
fn each_real_file_closes_some_path_that_it_lists_unless_it_has_no_rule_for_creel() {
    let (mut files, mut open) = (0, Vec::new());
    for entry in std::fs::read_dir(super::path("robots/real")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "txt") {
            continue;
        }
        let file = std::fs::read(&path).unwrap();
        let (rules, text) = (RobotsRules::parse(&file, "creel/1"), String::from_utf8_lossy(&file));
        let listed = text.lines().filter_map(|line| Some(line.split_once(':')?.1.trim().trim_start_matches('/')));
        let mut urls = listed.filter_map(|path| Url::parse(&format!("http://site.example/{path}")).ok());
        if urls.all(|url| rules.allows(&url)) {
            open.push(path.file_name().unwrap().to_string_lossy().into_owned());
        }
        files += 1;
    }
    assert_eq!(files, 51);
    open.sort();
    // The first is a web page, and the second restricts only the search engines that it names.
    assert_eq!(open, ["www.cnu.edu.cn.txt", "www.fbi.gov.txt"]);
}
