//! One `creel load` of many runs leaves the incidents that loading them one by one would.

use super::settlements;
use crate::support::Project;

#[test]
fn a_backlog_is_judged_by_how_it_ends() {
    let project = Project::with_source(settlements::SOURCE);
    let day = |day: u8, is_walled: bool| {
        let time = format!("2024-06-0{day}T06:00:00Z").parse().unwrap();
        let rows = settlements::response("/day/a", time, &format!("day,merchant,amount\n2024-06-0{day},m,1\n"));
        let wall = settlements::response("/day/b", time, "").replace("200 OK", "403 No");
        if is_walled { rows + &wall } else { rows }
    };
    for (warc, incidents) in [(day(1, true) + &day(2, false), "0"), (day(3, false) + &day(4, true), "1")] {
        project.write("import.warc", warc);
        project.creel("raw import shop import.warc", 0);
        project.creel("load shop", 1);
        assert_eq!(project.value("SELECT count(*) FROM creel.incidents"), incidents);
    }
}
